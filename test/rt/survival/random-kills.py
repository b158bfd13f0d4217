# 500 runs killed at random moments all leave a readable profile whose counts match the program's
# own, to within one call a thread.
# RUN: %clang %flags %inputs/progress.c -o app
# RUN: %python %s 500
import glob
import json
import os
import random
import struct
import subprocess
import sys
import time


def kill_one(mode, delay):
    with open("progress", "wb") as progress:
        progress.write(bytes(128))
    environment = dict(os.environ, PROFPASS_MODE=mode)
    with subprocess.Popen(["./app", "progress"], env=environment, stdout=subprocess.PIPE) as app:
        app.stdout.read(1)
        time.sleep(delay)
        app.kill()
    with open("progress", "rb") as progress:
        own = struct.unpack("3Q40x3Q40x", progress.read())
    return [own[i] + own[i + 3] for i in range(3)]


def recorded():
    files = glob.glob(os.path.join(os.environ["PROFPASS_LIVE_DIR"], "*.live"))
    if not files:
        return [0, 0, 0]
    report = json.loads(subprocess.check_output(["profpass", "report", "--format", "json", *files]))
    os.remove(*files)
    assert not report["complete"]
    assert all(s.get("total_ns", 0) <= 2.01 * report.get("wall_ns", 0) for s in report["sites"])
    names = ("inner", "outer", "region")
    return [sum(s["calls"] for s in report["sites"] if s["name"].startswith(n)) for n in names]


chance = random.Random(1)
with_calls = 0
while with_calls < int(sys.argv[1]):
    mode = chance.choice(["auto", "auto", "exact", "exact", "count"])
    own = kill_one(mode, chance.uniform(0, chance.choice([0.0005, 0.003, 0.012])))
    ours = recorded()
    extra = [a - b for a, b in zip(ours, own)]
    assert min(extra) >= 0 and sum(extra) <= 2, (mode, ours, own)
    with_calls += any(own)
print(with_calls, "runs")
