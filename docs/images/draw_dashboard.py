"""Take the README's screenshot of a report, from its top to the end of the leaderboard. Needs `chromium` on PATH."""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

WIDTH, MARGIN = 1200, 12

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("report", type=Path, help="a report.html")
parser.add_argument("--out", type=Path, default=Path(__file__).with_name("dashboard.png"))
arguments = parser.parse_args()

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": WIDTH, "height": 900}, device_scale_factor=1.5)
    page.goto(arguments.report.resolve().as_uri())
    box = page.locator("#leaderboard").bounding_box()
    area = {"x": 0, "y": 0, "width": WIDTH, "height": box["y"] + box["height"] + MARGIN}
    page.screenshot(path=arguments.out, full_page=True, clip=area)
