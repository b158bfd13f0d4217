"""What start-up and exit cost with 100 sites, the summary and the profile included."""
# ORDER: 70

from statistics import median
from typing import Iterator

from utils.benchmarks.support.harness import Bench, interleaved
from utils.benchmarks.support.rows import Row


def run(bench: Bench) -> Iterator[Row]:
    bench.shell("%clang -O2 -I%root %S/programs/sites.c -o plain")
    bench.shell("%clang -O2 %plugin -I%root %S/programs/sites.c -o probed")
    plain, probed = interleaved(
        200,
        lambda: 1000 * bench.cost("./plain").wall_s,
        lambda: 1000 * bench.cost("./probed", PROFPASS_REPORT="1").wall_s,
    )
    bench.shell("%expect . 'len(sites) == 100' 'site(\"f99\").calls == 200'; rm profpass.*.json")
    work = "start-up and exit, 100 sites"
    yield Row(f"{work}, added", min(probed) - min(plain), median(probed) - median(plain), "ms", 5)
    ratios = min(probed) / min(plain), median(probed) / median(plain)
    yield Row(f"{work}, against the plain run", *ratios, "x")
