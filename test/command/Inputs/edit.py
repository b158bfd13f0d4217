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


exec(sys.argv[3], {"p": profile, "become": become})
with open(sys.argv[2], "w") as file:
    json.dump(profile, file)
