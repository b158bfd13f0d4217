"""large.py SITES RANKS: prints a made-up profile in which every rank runs the first 20 sites."""

import json
import sys

sites, ranks = map(int, sys.argv[1:])
KINDS = ("function", "send", "recv", "collective", "lock")
MS = 10**6
compact = json.JSONEncoder(separators=(",", ":")).encode


def site(i):
    place = {"function": f"f{i // 10}", "file": f"/src/part{i // 100}.c", "line": i % 100 + 1}
    figures = {"calls": 2000 + i, "total_ns": (sites - i) * MS, "self_ns": (sites - i) * MS}
    return {"name": f"site{i}", "kind": KINDS[i % 5], **place, **figures}


def share(i, rank):
    ns = MS * (9 if rank == ranks // 3 else 1)
    return {"site": i, "rank": rank, "pid": 1, "thread": 0, "total_ns": ns, "self_ns": ns}


job = range(ranks)
tables = {
    "sites": map(site, range(sites)),
    "durations": (
        {"site": i, "ns": 100 << k, "calls": 100}
        for i in range(min(sites, 10000))
        for k in range(20)
    ),
    "thread_list": ({"rank": r, "pid": 1, "thread": 0, "lifetime_ns": 200 * MS} for r in job),
    "site_threads": (share(i, r) for r in job for i in range(min(sites, 20))),
    "mpi_ranks": ({"rank": r, "elapsed_ns": 200 * MS} for r in job),
    "mpi_pairs": (
        {"sender": r, "receiver": (r + step) % ranks, "messages": 1, "bytes": 1000}
        for r in job
        for step in (1, 2, 1000)
    ),
}
print('{"format_version":1,"complete":true,"wall_ns":200000000,', end="")
print(f'"ranks":{ranks},"threads":{ranks},"process_count":{ranks}', end="")
for name, rows in tables.items():
    print(f',\n"{name}":[', ",\n".join(map(compact, rows)), "]", sep="\n", end="")
print("}")
