"""validate.py SCHEMA PROFILE...: validates, and also refuses members that the schema lacks."""

import json
import sys

import jsonschema


def closed(node):
    return {**node, "additionalProperties": False} if "properties" in node else node


with open(sys.argv[1]) as file:
    schema = json.load(file, object_hook=closed)
jsonschema.Draft202012Validator.check_schema(schema)
faults = set()
for path in sys.argv[2:]:
    with open(path) as file:
        for error in jsonschema.Draft202012Validator(schema).iter_errors(json.load(file)):
            where = ".".join(part for part in error.path if isinstance(part, str))
            faults.add(f"{where}: {error.message}")
sys.exit("\n".join(sorted(faults)) or None)
