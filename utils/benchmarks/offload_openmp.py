"""What profiling adds on the host to one OpenMP target region, with one variable mapped."""

# ORDER: 70

import statistics
from typing import Dict, Iterator, List

from utils.benchmarks.support.harness import Bench
from utils.benchmarks.support.rows import Row


def run(bench: Bench) -> Iterator[Row]:
    bench.shell("%clang22 -O2 -g %offload22 %plugin -I%root %S/programs/target.c -o target")
    runs: Dict[str, List[float]] = {"off": [], "auto": []}
    for _ in range(9):
        for mode, times in runs.items():
            times.append(float(bench.shell(f"PROFPASS_MODE={mode} ./target")))
    best = min(runs["auto"]) - min(runs["off"])
    median = statistics.median(runs["auto"]) - statistics.median(runs["off"])
    yield Row("one OpenMP target region, with OMPT's own cost", best, median, "ns", 1000)
