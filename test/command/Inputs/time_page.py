"""time_page.py PAGE: opens it five times, and prints the seconds until each is painted."""

import os
import sys

from browser import browser

PAINTED = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now() / 1000)))"

with browser() as driver:
    for _ in range(5):
        driver.get("about:blank")
        driver.get(f"file://{os.path.abspath(sys.argv[1])}")
        print(driver.execute_async_script(PAINTED))
