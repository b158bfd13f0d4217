"""What merging 100,000 simulated MPI ranks takes, against a quarter as many."""
# ORDER: 42

import re
from typing import Dict, Iterator

from utils.benchmarks.support.harness import Bench
from utils.benchmarks.support.rows import Row


def simulate(bench: Bench, ranks: int) -> Dict[str, int]:
    bench.shell(f"%build/test/mpi/simulate_job {ranks} /dev/null > cost")
    words = re.findall(r"(\w+)=(\d+)", (bench.directory / "cost").read_text())
    return {name: int(value) for name, value in words}


def run(bench: Bench) -> Iterator[Row]:
    quarter, whole = simulate(bench, 25_000), simulate(bench, 100_000)
    growth = whole["cpu_us"] / quarter["cpu_us"] / 4
    yield Row("merging 100,000 ranks, time per rank against 25,000", growth, None, "x", 1.25)
    yield Row("merging 100,000 ranks, peak memory", whole["peak_kib"] / 1024, None, "MiB", 256)
