"""Reads the tables of places in an object or a program. As a command, lists them."""

import struct
import sys
from typing import NamedTuple

HEAD = struct.Struct("<QIIIB8s3s")


class Place(NamedTuple):
    file: str
    label: str
    callee: str
    within: str
    function: str
    line: int
    activity: int
    cost: int


def table_at(data, start):
    """Knows a table by its shape, and yields each number with its place."""
    digest, count, size, texts, width, bits, unused = HEAD.unpack_from(data, start)
    rows = start + size - count * width
    if (any(unused) or not width or width != (sum(bits) + 7) // 8 or start + size > len(data)
            or not start + HEAD.size <= start + texts < rows or data[rows - 1]
            or data[start + texts] or not data[start + texts + 1] or max(bits) > 32 or not bits[4]):
        return
    for index in range(count):
        packed = int.from_bytes(data[rows + index * width:rows + (index + 1) * width], "little")
        fields = [packed >> sum(bits[:i]) & (1 << bits[i]) - 1 for i in range(len(bits))]
        names = [data[start + texts + at:rows].partition(b"\0")[0].decode() for at in fields[:5]]
        yield digest % 2**32 + index, Place(*names, *fields[5:])


def places(path):
    with open(path, "rb") as compiled:
        data = compiled.read()
    return dict(pair for at in range(0, len(data) - HEAD.size, 8) for pair in table_at(data, at))


if __name__ == "__main__":
    for place in sorted(places(sys.argv[1]).values(), key=lambda each: each.line):
        print(f"{place.line}: {place.callee + ' in ' if place.callee else ''}{place.function}")
