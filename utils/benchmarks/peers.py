"""What XRay, uftrace and gprof add to the same tiny function."""
# ORDER: 11

from typing import Iterator

from utils.benchmarks.support.harness import Bench, Failure
from utils.benchmarks.support.rows import Row, printed_rows

# Fewer batches, because uftrace writes 32 bytes for each call. XRay is fastest in Clang 22.
COMPILE = "%clang22 -O2 -I%root -DBENCH_BATCHES=201 %S/tiny.c"


def run(bench: Bench) -> Iterator[Row]:
    bench.shell(f"{COMPILE} -fxray-instrument -o xray")
    bench.shell(f"{COMPILE} -fxray-instrument %S/programs/xray_recorder.cpp -lstdc++ -o recorder")
    bench.shell(f"{COMPILE} -pg -o mcount")
    for work, command, evidence in (
        ("XRay's flight recorder", "./recorder", "ls xray-log.*"),
        ("XRay, unpatched", "./xray", "objdump -h xray | grep xray_instr_map"),
        ("uftrace", "uftrace record --no-libcall ./mcount", "uftrace report | grep probed"),
        ("gprof, which times no call", "./mcount", "gprof -b -p mcount | grep probed"),
    ):
        rows = list(printed_rows(bench.shell(f'{command} "tiny function, {work}"')))
        if not rows or not bench.shell(f"{evidence} || true"):
            raise Failure(f"{work}: nothing was recorded")
        yield from rows
    bench.shell("rm -r uftrace.data xray-log.*")
