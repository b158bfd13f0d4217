"""How far sampled times, and the estimate of the overhead, are from the truth."""
# ORDER: 80

from statistics import median
from typing import Any, Iterator, List, Tuple

from utils.benchmarks.support.harness import Bench, Failure
from utils.benchmarks.support.rows import Row, range_of_median

RUNS = 15
SAMPLED = (
    ("steady", "probed", "total_ns", "a sampled total, steady work of 100 ns"),
    ("brief", "probed", "total_ns", "a sampled total, steady work of 30 ns"),
    ("periodic", "probed", "total_ns", "a sampled total, periodic work"),
    ("late", "probed", "total_ns", "the total of a site that turns slow at the end"),
    ("rare", "probed", "total_ns", "the total of a site with a long call in 40,000"),
    ("overlapping", "probed", "total_ns", "the total of short calls that overlap in the processor"),
    ("parent", "probed_parent", "self_ns", "a parent's self time over sampled children"),
)
BY_LOOKS = ("rare", "overlapping")


def measure(bench: Bench, scenario: str, settings: str) -> Tuple[float, float, Any]:
    """The time without probes, the time with them, and the profile."""
    printed = bench.shell(f"{settings} PROFPASS_OUT=run.json ./known_work {scenario}")
    plain_ns, probed_ns = map(float, printed.split())
    return plain_ns, probed_ns, bench.report("run.json")


def error_row(work: str, errors: List[float], unit: str, target: float) -> Row:
    spread = range_of_median(errors)
    return Row(f"error of {work}", None, median(errors), unit, target, spread)


def run(bench: Bench) -> Iterator[Row]:
    bench.shell("%clang -O2 %plugin -I%root %S/programs/known_work.c -o known_work")
    for scenario, name, field, work in SAMPLED:
        errors = []
        for _ in range(RUNS):
            truth_ns, _, report = measure(bench, scenario, "")
            sites = {site["name"]: site for site in report["sites"]}
            if not sites["probed"]["estimated"]:
                raise Failure(f"{scenario}: every call was timed, so nothing was sampled")
            errors.append(100 * abs(sites[name][field] / truth_ns - 1))
        yield error_row(work, errors, "%", 10 if scenario in BY_LOOKS else 3)

    # The twin has marks and is observed too, so only the probes' cost can be compared.
    for mode in ("exact", "auto"):
        factors = []
        settings = f"PROFPASS_MODE={mode} PROFPASS_CODE=0"
        for _ in range(RUNS):
            plain_ns, probed_ns, report = measure(bench, "tiny", settings)
            ratio = max(report["overhead_ns"], 1) / max(probed_ns - plain_ns, 1)
            factors.append(max(ratio, 1 / ratio))
        yield error_row(f"the stated overhead, `{mode}`", factors, "x", 1.5)
