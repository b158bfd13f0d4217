"""How long the command takes over large profiles, and a browser over their page."""
# ORDER: 75

from statistics import median
from typing import Iterator

from utils.benchmarks.support.harness import Bench, interleaved
from utils.benchmarks.support.rows import Row

INPUTS = "%root/test/command/Inputs"


def run(bench: Bench) -> Iterator[Row]:
    bench.shell(f"%python {INPUTS}/large.py 1000000 1 > million.json")
    for name in ("text", "html"):
        command = f"%profpass report --format {name} -o out million.json"
        (times,) = interleaved(2, lambda: bench.cost(command).wall_s)
        yield Row(f"report of a million sites as {name}", min(times), median(times), "s")
    bench.shell(f"rm million.json out; %python {INPUTS}/large.py 10000 10000 > large.json")
    bench.shell("%profpass report --format html -o large.html large.json")
    printed = bench.shell(f"%python {INPUTS}/time_page.py large.html")
    times = [float(word) for word in printed.split()]
    yield Row("opening the page of 10,000 sites and ranks", min(times), median(times), "s", 2)
