"""Time the report of a study the size of UNBC's leave-one-subject-out: 10 arms, 25 folds and 48,000 frames.

The predictions are drawn, not learnt. Opening the page needs `chromium` on PATH.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from zoo.made_runs import study

RECIPE = Path(__file__).parents[1] / "recipes/paper/wsdaor.yaml"


def build(folder: Path) -> None:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "lightning_zoo", "report", folder, "--out", folder])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The report failed.")
    print(f"\nBuilt in {time.perf_counter() - start:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU)")
    print(f"{usage.ru_maxrss / 1e3:.0f} MB of memory, a page of {(folder / 'report.html').stat().st_size / 1e6:.1f} MB")


def open_page(page_file: Path) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        meter = page.context.new_cdp_session(page)
        meter.send("Performance.enable")
        start = time.perf_counter()
        page.goto(page_file.as_uri(), wait_until="commit")
        for what, selector in [("Answer and tables", "footer"), ("Every chart", "body[data-ready]")]:
            page.wait_for_selector(selector, timeout=120_000)
            used = {own["name"]: own["value"] for own in meter.send("Performance.getMetrics")["metrics"]}
            print(f"{what} after {time.perf_counter() - start:.1f} s ({used['ProcessTime']:.1f} s of the tab's CPU)")


def main() -> None:
    size = {"frames": 240, "videos": 8, "window": 64, "config": yaml.safe_load(RECIPE.read_bytes())}
    arms = {f"method {number}": size | {"noise": 0.4 + number / 10} for number in range(10)}
    with tempfile.TemporaryDirectory() as name:
        folder = study(Path(name), arms, [f"s{number:02}" for number in range(25)], folds=25)
        build(folder)
        open_page(folder / "report.html")


if __name__ == "__main__":
    main()
