"""Headless Chromium, as the system installed it: nothing is downloaded or reported."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from unittest import mock

from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from support import need

FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
)


@contextmanager
def chromium():
    need("chromium", "chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # Chromium will not start as root with its own sandbox on.
    as_root = ["--no-sandbox"] * (os.geteuid() == 0)
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
        mock.patch.dict(os.environ, SE_OFFLINE="true", SE_AVOID_STATS="true"),
    ):
        for flag in (*FLAGS, *as_root, f"--user-data-dir={profile}"):
            options.add_argument(flag)
        service = webdriver.ChromeService(shutil.which("chromedriver"))
        with webdriver.Chrome(options, service) as driver:
            yield driver


def visit(driver, url, width=1200, height=900):
    size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    driver.get(url)


def find(driver, selector):
    return driver.find_element("css selector", selector)


def texts(driver, selector):
    script = "return Array.from(document.querySelectorAll(arguments[0]), e => e.textContent)"
    return driver.execute_script(script, selector)


def until(driver, condition):
    return WebDriverWait(driver, 30, 0.02).until(lambda _: condition())


def toasts(driver):
    """Return a function that lists each toast from now on, since one may fade between two looks."""
    script = """const toast = document.getElementById("toast");
    window.toasts = [];
    new MutationObserver(() => toasts.push(toast.textContent)).observe(toast, {childList: true})"""
    driver.execute_script(script)
    return lambda: " ".join(driver.execute_script("return toasts"))


def errors(driver):
    """Script errors, refused scripts and failed loads since the last call."""
    return [entry["message"] for entry in driver.get_log("browser") if entry["level"] == "SEVERE"]


def scrolls_sideways(driver):
    script = "const page = document.documentElement; return page.scrollWidth > page.clientWidth"
    return driver.execute_script(script)
