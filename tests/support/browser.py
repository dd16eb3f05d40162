"""Headless Chromium, on pages in local files."""

import os
import shutil
import time
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
    "--window-size=1900,1000",
]


@contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    # As root it does not start with its sandbox.
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    try:
        yield driver
    finally:
        driver.quit()


def open_page(driver, url):
    """Returns when the page has read its data and drawn it."""
    driver.get("about:blank")
    driver.get(url)
    deadline = time.monotonic() + 120
    while driver.execute_script("return document.body.hasAttribute('aria-busy')"):
        assert time.monotonic() < deadline, "the page never finished loading"
        time.sleep(0.02)
