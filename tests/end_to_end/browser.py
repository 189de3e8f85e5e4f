"""Headless Chromium, as a reader of the web page."""

import base64
import contextlib
import io
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from harness import wait_until
from PIL import Image

OPTIONS = ["--headless", "--no-sandbox", "--no-proxy-server", "--disable-dev-shm-usage", "--disable-gpu"]
# Chromium's own services get no address to call.
OPTIONS += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def decode_png(text):
    return Image.open(io.BytesIO(base64.b64decode(text)))


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def open(self, url):
        self.driver.get("about:blank")
        self.driver.get(url)

    def go(self, route):
        self.driver.execute_script("location.hash = arguments[0]", route)

    def all_of(self, selector, attribute="innerText"):
        script = "return [...document.querySelectorAll(arguments[0])].map(element => element[arguments[1]])"
        return self.driver.execute_script(script, selector, attribute)

    def wait_for(self, text, selector="main"):
        """Returns all the text of the first element that has it."""
        return wait_until(lambda: [each for each in self.all_of(selector) if text in each])[0]

    def element(self, selector):
        return wait_until(lambda: self.driver.find_elements("css selector", selector))[0]

    def click(self, text):
        wait_until(lambda: self.driver.find_elements("xpath", f"//*[self::a or self::button][.='{text}']"))[0].click()

    def slide(self, name, value):
        script = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))"
        self.driver.execute_script(script, self.element(f"input[name={name}]"), value)

    def picture(self):
        """The field's levels of colour, with y upward as in its array."""
        source = wait_until(lambda: self.all_of(".field img", "src"))[0]
        return np.asarray(decode_png(source.split(",")[1]))[::-1]

    def faults(self):
        """Errors of scripts, and whatever the content policy has had to stop."""
        return [line["message"] for line in self.driver.get_log("browser") if line["source"] != "network"]

    def screenshot(self, name):
        if folder := os.environ.get("SIM_SCREENSHOTS"):
            self.driver.save_screenshot(Path(folder, f"{name}.png"))


@contextlib.contextmanager
def start_browser(width=1600, height=900):
    webdriver = pytest.importorskip("selenium.webdriver")
    if not (program := shutil.which("chromedriver")):
        pytest.skip("chromedriver is missing")
    options = webdriver.ChromeOptions()
    for option in OPTIONS:
        options.add_argument(option)
    options.accept_insecure_certs = True
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(options=options, service=webdriver.chrome.service.Service(program)) as driver:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        yield Browser(driver)
