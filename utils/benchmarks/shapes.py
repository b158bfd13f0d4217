"""What the flag costs programs of the shapes that are hardest for it."""
# ORDER: 6

from typing import Iterator

from utils.benchmarks.support.harness import Bench
from utils.benchmarks.support.real import cost_rows
from utils.benchmarks.support.rows import Row

ROUNDS = 7
LOCKS = 3000


def build_pair(bench: Bench, name: str, compiler: str, settings: str = "") -> None:
    command = f"{compiler} -O2 %S/programs/{name}.c"
    bench.shell(f"{command} -o {name}; {settings} {command} %plugin -o {name}.flag")


def added_s_for_each(bench: Bench, locks: int) -> float:
    functions = (
        f"void f{n}(void) {{ pthread_mutex_lock(&m); sum += {n}; pthread_mutex_unlock(&m); }}\n"
        for n in range(locks)
    )
    source = "#include <pthread.h>\npthread_mutex_t m;\nlong sum;\n" + "".join(functions)
    (bench.directory / "locks.c").write_text(source)
    command = "%clang22 -O2 -c locks.c -o"
    plain, probed = bench.cpu_side_by_side(f"{command} plain.o", f"{command} probed.o %plugin")
    return (probed - plain) / locks


def build(bench: Bench) -> Iterator[Row]:
    bench.shell("echo 'function *' > every.rules")
    build_pair(bench, "small_tasks", "%clang22 %omp22")
    build_pair(bench, "short_loops", "%clang22 %omp22")
    build_pair(bench, "hot_critical", "%clang22 %omp22")
    build_pair(bench, "interpreter", "%clang22", "PROFPASS_RULES=every.rules")
    few, many = (added_s_for_each(bench, locks) for locks in (LOCKS // 4, LOCKS))
    yield Row(f"compile time for each of {LOCKS:,} locks in a file", None, 1000 * many, "ms")
    yield Row("the same against a quarter as many", None, many / few, "x", 1.25)


def run(bench: Bench) -> Iterator[Row]:
    for name, work, target in (
        ("small_tasks", "OpenMP tasks of 1 us", 5),
        ("short_loops", "an OpenMP loop and barrier every 2 us", None),
        ("hot_critical", "a contended `omp critical`", None),
        ("interpreter", "24 functions that call each other, with `function *`", 100),
    ):
        yield from cost_rows(bench, work, f"./{name}", f"./{name}.flag", ROUNDS, target)
