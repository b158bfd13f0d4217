"""Runs lit on the tests named, lists each skip with its reason, and ends with the totals."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

LIT = Path("/usr/lib/llvm-19/build/utils/lit/lit.py")
TESTS = Path(__file__).resolve().parents[1]
# These judge findings on the real clock, where a neighbour that takes a core changes the true
# answer. They run last, one at a time.
ALONE = (
    r":: (docs/(guide|README)\.md|command/overhead\.c|mpi/cores\.c|code/(shares|libraries)\.c"
    r"|code/crowded\.c"
    r"|efficiency/planted-.*|locks/(findings|hot-lock|wrapped.*)\.c|callers/hot_lock\.c"
    r"|workspan/quiet-barriers\.c"
    r"|(offload|workspan)/findings\.c)$"
)


def in_build(name, build):
    """Lit finds its site configuration only through a path under the build directory."""
    for candidate in (Path(name).resolve(), TESTS / name, TESTS.parent / name):
        if candidate.exists() and candidate.is_relative_to(TESTS):
            return str(build / "test" / candidate.relative_to(TESTS))
    sys.exit(f"lit-run: no test or folder '{name}' under {TESTS}")


def may_skip(reason):
    """Whether all that a test lacks is what no package can supply."""
    features = reason.partition("unavailable features: ")[2].strip().split(", ")
    excused = r"gpu(-[\w-]+)?|root|namespaces|ptrace|no-seccomp"
    return all(re.fullmatch(excused, each) for each in features)


def summarise(results, strict):
    """Prints the closing lines and returns the number of failures."""
    passed = failed = skipped = 0
    for result in sorted(results, key=lambda each: each["name"]):
        name = "test/" + result["name"].partition(" :: ")[2]
        reason = result["output"].strip()
        if result["code"] == "PASS":
            passed += 1
        elif result["code"] != "UNSUPPORTED":
            failed += 1
            print(f"failed: {name}")
        elif strict and not may_skip(reason):
            failed += 1
            print(f"failed: {name} was skipped, though it needs no GPU or privilege: {reason}")
        else:
            skipped += 1
            print(f"skipped: {name}: {reason}")
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return failed


def run_lit(arguments):
    """Returns lit's exit status and its results."""
    with tempfile.TemporaryDirectory() as directory:
        report = Path(directory, "results.json")
        command = [sys.executable, LIT, "-v", "--allow-empty-runs", "-o", report, *arguments]
        status = subprocess.call(command)
        return status, json.loads(report.read_text())["tests"] if report.exists() else []


def main():
    parser = argparse.ArgumentParser(
        prog="lit-run",
        description=__doc__,
        epilog="Other options go to lit; join their values with '=', as in --filter=mpi.",
        allow_abbrev=False,
    )
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--strict", action="store_true", help="fail any skip that is avoidable")
    parser.add_argument("-j", default=str(len(os.sched_getaffinity(0))), help="tests at a time")
    parser.add_argument("paths", nargs="*", help="tests or folders; the default is all")
    options, for_lit = parser.parse_known_intermixed_args()
    if not LIT.exists():
        sys.exit("lit-run: lit is missing: install llvm-19-tools, or run utils/check")

    paths = [in_build(name, options.build) for name in options.paths or [TESTS]]
    passes = [["-j", options.j, f"--filter-out={ALONE}"], ["-j", "1", f"--filter={ALONE}"]]
    if any(option.startswith("--filter") for option in for_lit):
        passes = [["-j", options.j]]
    status, selected = 0, []
    for choice in passes:
        code, results = run_lit([*choice, *for_lit, *paths])
        status = status or code
        selected += [result for result in results if result["code"] != "EXCLUDED"]
    if not selected:
        sys.exit("lit-run: no test was run")
    return 1 if summarise(selected, options.strict) else status


if __name__ == "__main__":
    sys.exit(main())
