"""Reads a page of the manual: its fenced blocks, its test markers and its links."""

import re
from typing import NamedTuple

FENCE = re.compile(r"( *)(`{3,}|~{3,})(\w*)")
MARKER = re.compile(r"\s*<!-- test: (\S+) ?(.*?) *-->\s*$")
LINK = re.compile(r"\]\(([^)\s]+)\)|^\[[^]]+\]: +(\S+)")


class Item(NamedTuple):
    line: int
    kind: str  # "block", "marker" or "prose"
    word: str  # a block's language, or a marker's verb
    text: str


def read(path):
    with open(path, encoding="utf-8") as file:
        lines = enumerate(file.read().splitlines(), 1)
    for number, line in lines:
        if fence := FENCE.match(line):
            indent, ticks, language = fence.groups()
            body = []
            for _, inner in lines:
                if inner.strip() == ticks:
                    break
                body.append(inner.removeprefix(indent) + "\n")
            else:
                raise ValueError(f"{path}:{number}: this block has no end")
            yield Item(number, "block", language, "".join(body))
        elif marker := MARKER.match(line):
            yield Item(number, "marker", *marker.groups())
        else:
            yield Item(number, "prose", "", line)


def commands(block):
    """What a reader would type: all of an `sh` block, or what follows `$ ` in a `console` one."""
    if block.word in ("sh", "bash", "shell"):
        return block.text
    if block.word == "console":
        return "".join(re.findall(r"^\$ ((?:.*\\\n)*.*\n)", block.text, re.MULTILINE))
    return ""


def links(path):
    for item in read(path):
        if item.kind == "prose":
            for match in LINK.finditer(re.sub(r"`[^`]*`", "code", item.text)):
                yield item.line, match[1] or match[2]


def anchors(path):
    """The names that GitHub gives to a page's headings."""
    headings = (re.match(r"#+ +(.*)", item.text) for item in read(path) if item.kind == "prose")
    return {re.sub(r"[^\w\- ]", "", each[1].lower()).replace(" ", "-") for each in headings if each}
