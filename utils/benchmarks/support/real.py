"""Compares a real program's builds: plain, with the flag, and under the peers."""

import os
import random
import shlex
import signal
import subprocess
import time
from statistics import median
from typing import Dict, Iterator, List, Optional, Sequence, Tuple

from utils.benchmarks.support.harness import Bench, Failure
from utils.benchmarks.support.rows import Row, percent, percent_more

TURN_S = 0.04
PEER_ROUNDS = 3
LONG_INPUTS = 20
INPUT_BYTES = 24_000_000


def write_text(bench: Bench) -> None:
    """Makes the file `input`: seeded text with the word frequencies of a natural language."""
    chance = random.Random(1)
    letters = "etaoinshrdlucmfw"
    words = ["".join(chance.choices(letters, k=chance.randint(2, 9))) for _ in range(20_000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    text = " ".join(chance.choices(words, weights, k=INPUT_BYTES // 3))
    (bench.directory / "input").write_text(text[:INPUT_BYTES])


def compile_in_pairs(bench: Bench, work: str, command: str, sources: Sequence[str]) -> Row:
    """Fills plain/ and flag/ with objects, and compares what they took to compile."""
    bench.shell("mkdir -p plain flag")
    times = [
        bench.cpu_side_by_side(
            f"{command} -c {source} -o plain/{number}.o",
            f"{command} -c {source} -o flag/{number}.o %plugin",
        )
        for number, source in enumerate(sources)
    ]
    plain, flag = map(sum, zip(*times))
    return Row(f"{work}, CPU time to compile", None, percent(flag, plain), "%", 5)


def code_growth(bench: Bench, work: str, plain: str, probed: str) -> Row:
    before, after = (
        int(bench.shell(f"size -A {program} | grep '^[.]text '").split()[1])
        for program in (plain, probed)
    )
    return Row(f"{work}, size of code", None, percent(after, before), "%", 10)


def start(bench: Bench, command: str) -> "subprocess.Popen[bytes]":
    """In a process group of its own. The profile goes to run.json."""
    return subprocess.Popen(
        shlex.split(bench.expand(command)),
        cwd=bench.directory,
        env={**bench.environment, "PROFPASS_OUT": "run.json"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def cpu_in_turns(bench: Bench, *commands: str) -> List[float]:
    """The CPU seconds of programs that get all cores in turns of some milliseconds, so that a
    change in the machine's speed falls on all alike."""
    children = []
    for command in commands:
        children.append(start(bench, command))
        os.killpg(children[-1].pid, signal.SIGSTOP)
    seconds: Dict[int, float] = {}
    try:
        while len(seconds) < len(children):
            for command, child in zip(commands, children):
                if child.pid in seconds:
                    continue
                os.killpg(child.pid, signal.SIGCONT)
                time.sleep(TURN_S)
                os.killpg(child.pid, signal.SIGSTOP)
                ended, status, usage = os.wait4(child.pid, os.WNOHANG)
                if ended:
                    seconds[ended] = usage.ru_utime + usage.ru_stime
                if status:
                    raise Failure(f"wait status {status} from: {command}")
    finally:
        for child in children:
            if child.pid not in seconds:
                os.killpg(child.pid, signal.SIGKILL)
    return [seconds[child.pid] for child in children]


def stated_share(bench: Bench) -> float:
    """The overhead in run.json, in percent."""
    report = bench.report("run.json")
    return float(100 * report["overhead_ns"] / report["running_ns"])


def with_stated(cost: Row, stated: Sequence[float]) -> Iterator[Row]:
    """The row of a cost, and how far the stated overhead is from it, as shares of the whole."""
    yield cost
    added = cost.median or 0
    measured, said = 100 * added / (100 + added), median(stated)
    factor = 1 if abs(said - measured) <= 1 else max(said, measured) / max(min(said, measured), 0.1)
    work = f"its stated overhead, {said:.1f}% of the time for a measured {measured:.1f}%"
    yield Row(work, None, factor, "x", 1.5)


def cost_rows(
    bench: Bench, work: str, plain: str, probed: str, rounds: int, target: Optional[float]
) -> Iterator[Row]:
    samples = [(*cpu_in_turns(bench, plain, probed), stated_share(bench)) for _ in range(rounds)]
    plain_s, probed_s, stated = zip(*samples)
    yield from with_stated(percent_more(f"{work}, CPU time", probed_s, plain_s, target), stated)


def long_cost_rows(
    bench: Bench, work: str, plain: str, probed: str, target: float
) -> Iterator[Row]:
    """For commands that end in their inputs. Start, end and the first looks then weigh less."""
    more = " input" * LONG_INPUTS
    return cost_rows(bench, f"{work}, a long run", plain + more, probed + more, PEER_ROUNDS, target)


def peers(sampled: str, traced: str) -> List[Tuple[str, str]]:
    """Names and commands. `sampled` runs the plain build, and `traced` one with -pg."""
    return [
        ("`perf record`", f"perf record -q -e cpu-clock -F 1000 -o perf.data {sampled}"),
        ("uftrace", f"uftrace record --no-libcall {traced}"),
    ]


def peer_rows(bench: Bench, sampled: Tuple[str, str], traced: Tuple[str, str]) -> Iterator[Row]:
    """Each pair is the plain command, and the one that the peer runs."""
    for (peer, command), plain in zip(peers(sampled[1], traced[1]), (sampled[0], traced[0])):
        plain_s, peer_s = zip(*(cpu_in_turns(bench, plain, command) for _ in range(PEER_ROUNDS)))
        bench.shell("rm -rf perf.data* uftrace.data*")
        yield percent_more(f"the same under {peer}", peer_s, plain_s)
