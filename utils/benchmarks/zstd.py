"""What the flag costs zstd, which computes on two threads and seldom waits; beside the peers."""
# ORDER: 4

from typing import Iterator

from utils.benchmarks.support import real
from utils.benchmarks.support.harness import Bench
from utils.benchmarks.support.rows import Row

COMPILE = (
    "%clang22 -O2 -w -pthread -DZSTD_MULTITHREAD -DZSTD_DISABLE_ASM -DZSTD_NOBENCH -DZSTD_NODICT"
    " -DZSTD_NOTRACE -DZSTD_NODECOMPRESS"
)
SOURCES = (
    "source/lib/{common,compress}/*.c source/programs/{zstdcli,util,timefn,fileio,fileio_asyncio}.c"
)
ARGUMENTS = "-T2 -9 --block-size=2M -c input input input"
ROUNDS = 7


def build(bench: Bench) -> Iterator[Row]:
    bench.fetch_source("libzstd", "source")
    yield real.compile_in_pairs(bench, "zstd", COMPILE, bench.shell(f"ls {SOURCES}").split())
    bench.shell("for b in plain flag; do %clang22 $b/*.o -pthread -o $b/zstd; done")
    yield real.code_growth(bench, "zstd", "plain/zstd", "flag/zstd")
    bench.shell(f"{COMPILE} {SOURCES} -pg -o traced")
    real.write_text(bench)


def run(bench: Bench) -> Iterator[Row]:
    plain = f"plain/zstd {ARGUMENTS}"
    yield from real.cost_rows(bench, "zstd", plain, f"flag/zstd {ARGUMENTS}", ROUNDS, 1)
    yield from real.long_cost_rows(bench, "zstd", plain, f"flag/zstd {ARGUMENTS}", 1)
    yield from real.peer_rows(bench, (plain, plain), (plain, f"./traced {ARGUMENTS}"))
