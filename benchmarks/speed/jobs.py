"""The table's rows. Functions are only named here, so that each process imports no more than it measures."""

import pkgutil
import resource
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any, NamedTuple

from benchmarks.speed.curves import race
from benchmarks.speed.setting import Setting


class Job(NamedTuple):
    """`baseline` and `ours` return seconds, or what `settle` turns into seconds and notes. `prepare` makes inputs."""

    title: str
    target: float
    baseline: str
    ours: str
    prepare: str | None = None
    needs_video: bool = False
    settle: Callable[[Any, Any], tuple[float, float, list[str]]] = lambda plain, ours: (plain, ours, [])


STOCK, FILES, CORPUS = "plain_training:step", "plain_training:delivery", "training:prepare"
JOBS = {
    "spans": Job("training at the paper's size, per bag", 8, STOCK, "training:span_step", CORPUS),
    "windows": Job("the same, each window on its own", 1.4, STOCK, "training:window_step", CORPUS),
    "delivery": Job("delivering an augmented bag, on one core", 8, FILES, "training:delivery", CORPUS),
    "crops": Job("video to crops, per 640x360 frame", 15, "faces:mtcnn", "faces:tracked", "faces:prepare", True),
    "crops-hd": Job("the same at 1920x1080", 15, "faces:mtcnn_hd", "faces:tracked_hd", "faces:prepare_hd", True),
    "measure": Job(
        "`measure`, per 640x360 frame", 1.3, "measuring:bare_network", "measuring:measure", "faces:prepare", True
    ),
    "predict": Job(
        "`predict` with `refmil`, per frame",
        10,
        "predicting:real_time",
        "predicting:predict",
        "predicting:prepare",
        True,
    ),
    "svm": Job("nested SVM search", 15, "svm:grid_search", "svm:shared_kernels"),
    "flow": Job("pLSA's flow, per frame", 3, "plsa:scipy_flow", "plsa:batched_flow"),
    "em": Job("pLSA's EM, per iteration", 2, "plsa:nmf", "plsa:em"),
    # The target is one second, where importing Lightning takes 5.5.
    "help": Job("`lightning --help`", 5.5, "start_up:import_lightning", "start_up:show_help"),
    "score": Job("time to the same validation score", 4, "score:windows", "score:spans", settle=race),
}


def measure(function: str, setting: Setting) -> tuple[Any, float]:
    """The function's result, and the peak gigabytes of this process or of a child."""
    with redirect_stdout(sys.stderr):
        result = pkgutil.resolve_name(f"{__package__}.{function}")(setting)
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return result, peak / (1e9 if sys.platform == "darwin" else 1e6)
