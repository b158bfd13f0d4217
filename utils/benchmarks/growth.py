"""How memory and the profile grow at ten times the calls, beside uftrace's data."""
# ORDER: 71

from typing import Iterator, List

from utils.benchmarks.support.harness import Bench, Row

ROUNDS = (2_000, 20_000)
# A histogram gains a few rare durations as calls go on.
THE_SAME = 1.1


def growth(work: str, sizes: List[int], target: float = 0) -> Row:
    return Row(f"at 10 x the calls, {work}", sizes[1] / sizes[0], None, "x", target or None)


def run(bench: Bench) -> Iterator[Row]:
    bench.shell("%clang -O2 %plugin -I%root %S/programs/sites.c -o probed")
    bench.shell("%clang -O2 -pg -I%root %S/programs/sites.c -o mcount")
    for mode in ("auto", "exact"):
        memory, profile = [], []
        for rounds in ROUNDS:
            printed = bench.shell(f"PROFPASS_MODE={mode} PROFPASS_OUT=run.json ./probed {rounds}")
            memory.append(int(printed.split()[1]))
            profile.append((bench.directory / "run.json").stat().st_size)
        yield growth(f"peak memory, `{mode}`", memory, THE_SAME)
        yield growth(f"profile size, `{mode}`", profile, THE_SAME)

    record = "uftrace record --no-libcall ./mcount {} >/dev/null; du -sb uftrace.data"
    sizes = [int(bench.shell(record.format(rounds)).split()[0]) for rounds in ROUNDS]
    bench.shell("rm -r uftrace.data*")
    yield growth("uftrace's data", sizes)
