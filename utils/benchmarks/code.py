"""How true the sampled shares of code are, and what the observer costs."""
# ORDER: 91

import statistics
from typing import Iterator

from utils.benchmarks.support.harness import Bench
from utils.benchmarks.support.rows import Row, range_of_median

FUNCTIONS = ("first", "second", "third")


def run(bench: Bench) -> Iterator[Row]:
    bench.shell("%clang22 -O2 %plugin %S/programs/known_shares.c -o app")
    errors = []
    for seconds, rounds in ((2, 15), (20, 1)):
        costs = []
        for _ in range(rounds):
            truth = bench.shell(f"PROFPASS_OUT=run.json ./app {seconds}").split()
            report = bench.report("run.json")
            sampled = dict.fromkeys(FUNCTIONS, 0)
            for row in report["code"]:
                if row["function"] in sampled:
                    sampled[row["function"]] += row["running_ns"] + row["no_cpu_ns"]
            worst = max(abs(sampled[name] - int(ns)) for name, ns in zip(FUNCTIONS, truth))
            errors += [100 * worst / report["wall_ns"]] if seconds == 2 else []
            costs.append(100 * report["overhead_ns"] / report["wall_ns"])
        work = f"the stated overhead of one busy thread, in a run of {seconds} s"
        yield Row(work, None, statistics.median(costs), "%", 1)
    work = "largest error of a function's share, periodic work, run of 2 s"
    yield Row(work, None, statistics.median(errors), "points", 3, range_of_median(errors))
    yield Row("the same, in the worst of 15 runs", max(errors), None, "points", 3)
