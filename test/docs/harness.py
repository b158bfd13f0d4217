# The harness passes a sound page, and fails each kind of unsound one.
# RUN: %python %s %root %build
import os
import sys

root, build = sys.argv[1:]
sys.path[:0] = [root, f"{root}/test/support", "/usr/lib/llvm-19/build/utils/lit"]
import page_format  # noqa: E402
from utils.support import toolchain  # noqa: E402

SOUND = """
<!-- test: file in/a.txt -->
```
it's 100%
```
```sh
cd in
word=$(cat a.txt)
```
```console
$ echo "$word" \\
    again
false
```
<!-- test: prints it's 100% again -->
<!-- test: run test -x %profpass -->
<!-- test: skip it would fail -->
```sh
false
```
<!-- test: fails -->
```sh
false
true
```
"""
UNSOUND = [
    "```sh\nfalse\ntrue\n```\n",
    "```sh\nfalse && true\ntrue\n```\n",
    "```sh\nfalse | cat\n```\n",
    "```console\n$ false\n```\n",
    "```sh\necho a\n```\n<!-- test: prints b -->\n",
    "<!-- test: fails -->\n```sh\ntrue\n```\n",
    "<!-- test: skip -->\n```sh\ntrue\n```\n",
    "<!-- test: see test/none.test -->\n```sh\ntrue\n```\n",
    "<!-- test: skip only the next -->\n```sh\ntrue\n```\n```sh\nfalse\n```\n",
    "```\nprofpass report\n```\n",
    "    clang -O2 app.c\n",
]


def passes(text):
    with open("page.md", "w", encoding="utf-8") as file:
        file.write(text)
    harness = page_format.PageFormat(toolchain.Toolchain(root, build, build))
    verdict, output = harness.run_page("page.md", os.path.abspath("run"), dict(os.environ))
    print(output)
    return verdict.name == "PASS"


assert passes(SOUND)
for page in UNSOUND:
    assert not passes(page), page
