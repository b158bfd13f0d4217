"""What the flag costs a real program, lbzip2, to run and to compile; beside XRay and uftrace."""
# ORDER: 65

import random
from functools import partial
from typing import Callable, Iterator, List

from utils.benchmarks.support.harness import Bench, Row, interleaved, percent_more

GLIBC_FIXES = "-D_IO_ftrylockfile -D_IO_IN_BACKUP=0x100"
# valgrind 3.19 cannot read DWARF 5.
COMPILE = f"%clang22 -O2 -gdwarf-4 {GLIBC_FIXES} -Isource/lib"
ARGUMENTS = "-n 2 -c input"
ROUNDS = 15
INPUT_BYTES = 8_000_000


def write_input(bench: Bench) -> None:
    """Seeded text with the word frequencies of a natural language."""
    chance = random.Random(1)
    letters = "etaoinshrdlucmfw"
    words = ["".join(chance.choices(letters, k=chance.randint(2, 9))) for _ in range(20_000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    text = " ".join(chance.choices(words, weights, k=INPUT_BYTES // 3))
    (bench.directory / "input").write_text(text[:INPUT_BYTES])


def build(bench: Bench, compile_command: str) -> None:
    bench.shell("echo 'function *' > every.rules")
    bench.shell("%clangxx22 -O2 -c %S/programs/xray_recorder.cpp -o recorder.o")
    for name, settings, flags in (
        ("plain", "", ""),
        ("default", "", "%plugin"),
        ("every", "PROFPASS_RULES=every.rules", "%plugin"),
        ("xray", "", "-fxray-instrument -fxray-instruction-threshold=1 recorder.o -lstdc++"),
        ("mcount", "", "-pg"),
    ):
        inputs = "source/src/*.c source/lib/libgnu.a -pthread"
        bench.shell(f"{settings} {compile_command} {flags} {inputs} -o {name}")
        bench.shell(f"./{name} {ARGUMENTS} | bzip2 -d | cmp - input")


def run_time(bench: Bench) -> Iterator[Row]:
    def trial(command: str, **settings: str) -> Callable[[], float]:
        return lambda: bench.cost(f"{command} {ARGUMENTS}", **settings).cpu_s

    counts = [bench.instructions(f"./{name} {ARGUMENTS}") for name in ("plain", "default", "every")]
    more = [100 * (count / counts[0] - 1) for count in counts]
    yield Row("lbzip2, instructions", more[1], None, "%", 1)
    yield Row("lbzip2 with `function *`, instructions", more[2], None, "%", 10)

    plain, default, every, xray, uftrace = interleaved(
        ROUNDS,
        trial("./plain"),
        trial("./default"),
        trial("./every"),
        trial("./xray"),
        trial("uftrace record --no-libcall ./mcount"),
    )
    bench.shell("rm -rf uftrace.data* xray-log.*")
    yield percent_more("lbzip2, CPU time", default, plain, 1)
    yield percent_more("lbzip2 with `function *`, CPU time", every, plain, 10)
    yield percent_more("lbzip2 under XRay (functions left after inlining)", xray, plain)
    yield percent_more("lbzip2 under uftrace (functions left after inlining)", uftrace, plain)


def compile_time(bench: Bench, compile_command: str) -> Row:
    def cpu_s(flags: str, source: str) -> float:
        return bench.cost(f"{compile_command} {flags} -c {source} -o unit.o").cpu_s

    # Adding up each file's fastest time, then each one's second fastest and so on, sheds more
    # noise than timing whole builds does.
    plain: List[List[float]] = []
    probed: List[List[float]] = []
    for source in bench.shell("ls source/src/*.c").split():
        times = interleaved(5, partial(cpu_s, "", source), partial(cpu_s, "%plugin", source))
        plain.append(sorted(times[0]))
        probed.append(sorted(times[1]))
    totals = [[sum(rank) for rank in zip(*files)] for files in (probed, plain)]
    return percent_more("lbzip2, CPU time to compile", totals[0], totals[1], 3)


def run(bench: Bench) -> Iterator[Row]:
    bench.fetch_source("lbzip2", "source")
    bench.shell(f"cd source; ./configure CC=%clang CFLAGS=-O2 CPPFLAGS='{GLIBC_FIXES}'")
    bench.shell("make -C source/lib")
    # The definitions that configure found, as lbzip2's own Makefile passes them.
    definitions = bench.shell("sed -n 's/^DEFS = //p' source/src/Makefile").strip()
    compile_command = f"{COMPILE} {definitions}"
    write_input(bench)
    build(bench, compile_command)
    yield from run_time(bench)
    yield compile_time(bench, compile_command)
