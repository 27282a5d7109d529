"""How soon the command answers."""

import subprocess
import sys

from benchmarks.speed.setting import Setting


def _python(setting: Setting, *arguments: str) -> float:
    return setting.fastest(lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True), 2)


def import_lightning(setting: Setting) -> float:
    return _python(setting, "-c", "import lightning")


def show_help(setting: Setting) -> float:
    return _python(setting, "-m", "lightning_zoo", "--help")
