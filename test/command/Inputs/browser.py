"""Starts headless Chromium, cut off from the network."""

import contextlib
import os
import shutil
import tempfile

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1200,900"
)


@contextlib.contextmanager
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in [*FLAGS.split(), "--host-resolver-rules=MAP * ~NOTFOUND"]:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    os.environ.pop("http_proxy", None)
    os.environ.pop("https_proxy", None)
    # Chromium keeps a socket in TMPDIR, and a socket's path must be short.
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        os.environ["TMPDIR"] = directory
        options.add_argument(f"--user-data-dir={directory}/data")
        driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        try:
            driver.set_script_timeout(200)
            yield driver
        finally:
            driver.quit()
