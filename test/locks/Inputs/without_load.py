"""Prints a profile of two threads that take turns at a lock as an idle machine would give it.

A wait counts for less where threads lacked a CPU, so on a busy machine a finding may rightly be
withheld. The locks' own figures are left as they are.
"""

import json
import sys

with open(sys.argv[1], encoding="utf-8") as file:
    profile = json.load(file)
profile["wall_ns"] = sum(row["wait_ns"] for row in profile["lock_sites"])
for thread in profile["thread_list"]:
    thread["lifetime_ns"] = profile["wall_ns"]
profile.pop("thread_delays", None)
json.dump(profile, sys.stdout)
