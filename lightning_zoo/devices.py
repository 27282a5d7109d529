"""The one place that decides whether networks run on a GPU."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

import torch

from zoo_data.system.terminal import console

CPU_ONLY = ContextVar("cpu_only", default=False)


def default_device() -> torch.device:
    return torch.device("cuda" if cuda_works() else "cpu")


def cuda_works() -> bool:
    """If there is a GPU that does not, the first call says so."""
    return not CPU_ONLY.get() and _has_working_gpu()


@contextmanager
def on_cpu() -> Iterator[None]:
    """For results that must repeat bit for bit."""
    token = CPU_ONLY.set(True)
    try:
        yield
    finally:
        CPU_ONLY.reset(token)


@cache
def gpu_fault() -> str | None:
    """Why this machine's GPU is of no use, if it has such a one. That GPU is hidden from then on."""
    if not (torch.cuda.is_available() and (cause := _try_cuda())):
        return None
    # Even on the CPU, Lightning and torch's optimisers call on any GPU that they can see.
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
    return f"torch {torch.__version__} cannot use the GPU: {cause}"


@cache
def _has_working_gpu() -> bool:
    if fault := gpu_fault():
        console(stderr=True).print(f"Using the CPU, since {fault}.")
    return not fault and torch.cuda.is_available()  # which by itself only counts cards, once Lightning is imported


def _try_cuda() -> str | None:
    """No kernel is tried: each process of a run or study would then hold memory on the first GPU, or be refused it."""
    try:
        with warnings.catch_warnings(action="ignore"):  # torch's own take many lines
            torch.cuda.init()
            major, minor = torch.cuda.get_device_capability(0)
    except (RuntimeError, AssertionError, torch.cuda.DeferredCudaCallError) as error:
        return re.split(r"\.\s|\n", str(error).strip())[0].removesuffix(".")
    built_for = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))  # none for AMD's cards
    # Machine code (sm) runs on later cards of its generation, and the driver compiles the other kind for any later one.
    if built_for and not any(
        (int(first), int(second)) <= (major, minor) and (kind == "compute" or int(first) == major)
        for kind, first, second in built_for
    ):
        return f"it is not built for cards of compute capability {major}.{minor}"
    return None
