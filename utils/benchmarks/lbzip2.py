"""What the flag costs lbzip2, whose threads sort in short loops; beside the peers."""
# ORDER: 3

from typing import Iterator

from utils.benchmarks.support import real
from utils.benchmarks.support.harness import Bench
from utils.benchmarks.support.rows import Row

GLIBC_FIXES = "-D_IO_ftrylockfile -D_IO_IN_BACKUP=0x100"
LIBRARIES = "source/lib/libgnu.a -pthread"
ARGUMENTS = "-n 2 -c input input"
ROUNDS = 7


def build(bench: Bench) -> Iterator[Row]:
    bench.fetch_source("lbzip2", "source")
    bench.shell(f"cd source; ./configure CC=%clang CFLAGS=-O2 CPPFLAGS='{GLIBC_FIXES}'")
    bench.shell("make -C source/lib; echo 'function *' > every.rules")
    # The definitions that configure found, as lbzip2's own Makefile passes them.
    definitions = bench.shell("sed -n 's/^DEFS = //p' source/src/Makefile").strip()
    command = f"%clang22 -O2 {GLIBC_FIXES} -Isource/lib {definitions}"
    sources = bench.shell("ls source/src/*.c").split()
    yield real.compile_in_pairs(bench, "lbzip2 with `-g`", f"{command} -g", sources)
    yield real.compile_in_pairs(bench, "lbzip2", command, sources)
    bench.shell(f"for b in plain flag; do %clang22 $b/*.o {LIBRARIES} -o $b/lbzip2; done")
    yield real.code_growth(bench, "lbzip2", "plain/lbzip2", "flag/lbzip2")
    whole = f"{command} source/src/*.c {LIBRARIES}"
    bench.shell(f"PROFPASS_RULES=every.rules {whole} %plugin -o every; {whole} -pg -o traced")
    real.write_text(bench)
    bench.shell("for b in flag/lbzip2 ./every; do $b -c input | bzip2 -d | cmp - input; done")


def run(bench: Bench) -> Iterator[Row]:
    plain = f"plain/lbzip2 {ARGUMENTS}"
    yield from real.cost_rows(bench, "lbzip2", plain, f"flag/lbzip2 {ARGUMENTS}", ROUNDS, 1)
    yield from real.long_cost_rows(bench, "lbzip2", plain, f"flag/lbzip2 {ARGUMENTS}", 1)
    yield from real.peer_rows(bench, (plain, plain), (plain, f"./traced {ARGUMENTS}"))
    work = "lbzip2 with `function *`"
    yield from real.cost_rows(bench, work, plain, f"./every {ARGUMENTS}", real.PEER_ROUNDS, 15)
