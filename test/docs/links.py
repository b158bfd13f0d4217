# Every relative link in the manual leads to a file, and to a heading if it names one.
# RUN: %python %s %root
import sys
from pathlib import Path

root = Path(sys.argv[1])
sys.path.insert(0, str(root / "test/support"))
import pages  # noqa: E402

checked = 0
broken = []
for page in [*root.glob("README.md"), *root.glob("docs/**/*.md")]:
    for line, link in pages.links(page):
        if "://" in link or link.startswith("mailto:"):
            continue
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        checked += 1
        if not target.exists():
            broken.append(f"{page}:{line}: there is no {name}")
        elif anchor and target.suffix == ".md" and anchor not in pages.anchors(target):
            broken.append(f"{page}:{line}: {target.name} has no heading #{anchor}")
assert checked
sys.exit("\n".join(broken) or 0)
