"""check_bytes.py PROFILE CLAIMS: each "LINE SENT RECEIVED" holds, and no other line has bytes."""

import json
import sys

with open(sys.argv[1]) as profile, open(sys.argv[2]) as claims:
    sites = json.load(profile)["sites"]
    wanted = {line: (sent, got) for line, sent, got in (map(int, row.split()) for row in claims)}
assert wanted
wrong = []
for site in sites:
    found = site.get("bytes_sent", 0), site.get("bytes_received", 0)
    true = wanted.pop(site["line"], (0, 0))
    if found != true:
        wrong.append(f"{site['name']} at line {site['line']}: {found}, not {true}")
wrong += [f"no site at line {line}" for line in wanted]
sys.exit("\n".join(wrong) or 0)
