"""What it costs to take the stacks of slow calls, and to name them at exit."""
# ORDER: 60

from statistics import median
from typing import Iterator

from utils.benchmarks.support.harness import Bench, interleaved
from utils.benchmarks.support.rows import Row

RUN_US = 400000


def run(bench: Bench) -> Iterator[Row]:
    bench.shell("echo 'wait slow_call' > rules")
    bench.shell("PROFPASS_RULES=rules %clang -O2 -g %plugin %S/programs/slow_calls.c -o probed")

    def outside(us: int, callers: int) -> float:
        return float(bench.shell(f"PROFPASS_CALLERS={callers} ./probed {RUN_US // us} {us}"))

    for us in 5, 50, 500:
        off, on = interleaved(5, lambda: outside(us, 0), lambda: outside(us, 1))
        added = [after - before for before, after in zip(off, on)]
        work = f"stacks of nothing but {us} us calls, added"
        yield Row(work, min(added), median(added), "%", 1)
    bench.shell("%expect . 'site(\"slow_call\").callers'; rm profpass.*.json")

    off, on = interleaved(
        30,
        lambda: 1000 * bench.cost("./probed 1 2000", PROFPASS_CALLERS="0").wall_s,
        lambda: 1000 * bench.cost("./probed 1 2000").wall_s,
    )
    yield Row("naming stacks at exit, added", min(on) - min(off), median(on) - median(off), "ms")
