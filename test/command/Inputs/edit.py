"""edit.py IN OUT STATEMENTS: runs Python on a profile, which is `p`, and saves the result."""

import json
import sys

with open(sys.argv[1]) as file:
    profile = json.load(file)


def become(**keys):
    """Makes the profile another process's: become(rank=1, pid=7)."""
    for table in profile.values():
        for row in table if isinstance(table, list) else []:
            row.update({key: value for key, value in keys.items() if key in row})


def only(*sites, wall_ms=2000, threads=1):
    """Makes it a finished run of these sites alone."""
    for name in [name for name, table in profile.items() if isinstance(table, list)]:
        del profile[name]
    profile.update(complete=True, wall_ns=wall_ms * 10**6, threads=threads, sites=list(sites))


def call(name, line, ms, calls=10, **more):
    place = {"kind": "function", "function": "main", "file": "/a/app.c", "line": line}
    ns = int(ms * 10**6)
    return {"name": name, **place, "calls": calls, "total_ns": ns, "self_ns": ns, **more}


def awkward():
    """Gives the sites names that some format might take for its own syntax."""
    names = ["</script><img src=x onerror=alert(1)>", "operator<", '=1+1;"a",b\nc 2']
    for site, name in zip(profile["sites"], [*names, "(anonymous namespace)::drain"]):
        site["name"] = name
    for site in profile["sites"]:
        site["function"] = site["name"] if site["kind"] == "function" else "operator<"


helpers = {"become": become, "only": only, "call": call, "awkward": awkward}
exec(sys.argv[3], {"p": profile, **helpers})
with open(sys.argv[2], "w") as file:
    json.dump(profile, file)
