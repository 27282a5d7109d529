"""GPUs, good and bad, imitated on the CPU."""

import os
import sys
from types import SimpleNamespace

import pytest
import torch
from lightning.pytorch.accelerators import MPSAccelerator

import lightning_zoo
from lightning_zoo import check_method, devices
from lightning_zoo.features.embedding import embedder
from lightning_zoo.nn.optimizers import OPTIMIZERS, make_optimizer
from zoo.studies import fit, fit_arguments, lightning, lightning_process, refusal, refused_fit, table
from zoo_data.errors import InputError

OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 11040)"


@pytest.fixture
def new_process():
    """Call it to see the GPU afresh."""

    def forget():
        os.environ["CUDA_VISIBLE_DEVICES"] = "0"
        devices.gpu_fault.cache_clear()
        devices._has_working_gpu.cache_clear()

    yield forget
    forget()
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"


@pytest.fixture
def old_driver(monkeypatch, new_process):
    """The card is counted, and anything more fails."""

    def fail(*_):
        raise RuntimeError(f"{OLD_DRIVER}. Please update your GPU driver.\nOr do something else.")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: int(os.environ["CUDA_VISIBLE_DEVICES"] == "0"))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: torch.cuda.device_count() > 0)
    monkeypatch.setattr(torch.cuda, "_lazy_init", fail)
    new_process()


@pytest.mark.parametrize(
    ("recipe", "options"),
    [
        ("wsdaor", ()),
        ("refmil", ()),
        ("mir", ("--model.features", "{kind: embedding, backbone: test_resnet, weights: random}")),
    ],
)
def test_with_an_old_driver_commands_use_the_cpu_and_say_so_once(recipe, options, ward, old_driver, new_process):
    for command in (
        fit_arguments("run", "--data.target", ward, *options, recipe=f"recipes/{recipe}.yaml"),
        ("test", "run"),
        ("predict", "run", ward, "--out", "scores"),
    ):
        new_process()
        outcome = lightning(*command)
        assert outcome.status == 0, outcome.err
        (line,) = [line for line in outcome.err.splitlines() if "GPU" in line]
        assert line.startswith("Using the CPU") and line.endswith(f"{OLD_DRIVER}.")


def test_a_device_that_was_asked_for_is_used_or_refused(ward, tmp_path, old_driver, new_process):
    assert OLD_DRIVER in refused_fit(tmp_path / "run", "--data.target", ward, "--trainer.accelerator", "gpu")
    new_process()
    outcome = lightning(*fit_arguments("run", "--data.target", ward, "--trainer.accelerator", "cpu"))
    assert outcome.status == 0 and "GPU" not in outcome.err


@pytest.fixture
def card(monkeypatch, new_process):
    def install(capability, built_for):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "init", lambda: None)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
        monkeypatch.setattr(torch.cuda, "get_arch_list", built_for.split)
        new_process()

    return install


@pytest.mark.parametrize(
    ("capability", "built_for", "device"),
    [
        ((6, 1), "sm_75 sm_80 sm_120 compute_120", "cpu"),
        ((7, 0), "sm_75 sm_80", "cpu"),
        ((7, 5), "sm_75 sm_80", "cuda"),
        ((8, 9), "sm_75 sm_80 sm_90a", "cuda"),
        ((12, 0), "sm_75 sm_90", "cpu"),
        ((12, 0), "sm_75 sm_90 compute_90", "cuda"),
        ((12, 1), "sm_100 sm_120", "cuda"),
        ((11, 0), "gfx90a gfx1100", "cuda"),
    ],
)
def test_a_card_is_used_if_torch_is_built_for_it(capability, built_for, device, card, capsys):
    card(capability, built_for)
    assert devices.default_device().type == device
    assert ("compute capability {}.{}".format(*capability) in capsys.readouterr().err) == (device == "cpu")


def test_check_method_keeps_off_a_working_gpu(monkeypatch):
    monkeypatch.setattr(devices, "_has_working_gpu", lambda: True)  # any use of it would fail
    check_method("--config", "recipes/mir.yaml", "--trainer.accelerator", "gpu")
    with devices.on_cpu():
        assert embedder("test_resnet", "random", 32).device.type == "cpu"
    assert devices.default_device().type == "cuda"


def test_a_mac_is_not_told_to_use_its_gpu(ward, monkeypatch, recwarn):
    monkeypatch.setattr(MPSAccelerator, "is_available", staticmethod(lambda: True))
    fit("run", "--data.target", ward, recipe="recipes/mir.yaml")
    assert not [warning for warning in recwarn if "GPU" in str(warning.message)]


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_a_first_step_that_the_scaler_skips_leaves_no_trace(name, monkeypatch):
    monkeypatch.setattr(torch, "empty_like", lambda tensor: torch.full_like(tensor, 1e9))  # as used memory may be

    def trained(gradients):
        weight, scaler = torch.nn.Parameter(torch.ones(4)), torch.amp.GradScaler("cpu")
        method = SimpleNamespace(parameters=lambda: [weight], trainer=SimpleNamespace(gradient_clip_val=None))
        optimizer = make_optimizer(method, name, 0.1, 0.01, "constant")
        for gradient in gradients:
            optimizer.zero_grad()
            scaler.scale((gradient * weight).sum()).backward()
            scaler.step(optimizer)
            scaler.update()
        return weight.tolist()

    assert trained([torch.inf, 1, 2]) == pytest.approx(trained([1, 2]))


@pytest.fixture
def notebook(monkeypatch):
    monkeypatch.setattr(sys, "ps1", ">>> ", raising=False)
    monkeypatch.setattr("lightning.pytorch.trainer.connectors.accelerator_connector._IS_INTERACTIVE", True)
    # Once CUDA is in use, as after any earlier cell, a forked process is no good.
    monkeypatch.setattr(os, "fork", None, raising=False)


def test_two_devices_in_a_notebook_train_as_from_a_terminal(ward, notebook, capsys):
    options = ("--data.target", ward, "--trainer.devices", 2)
    run = lightning_zoo.fit(*fit_arguments("cell", *options)[1:])
    assert capsys.readouterr().out.count(f"Files: {run}") == 1
    assert lightning_process(*fit_arguments("terminal", *options)).status == 0
    assert table(run / "predictions.csv").equals(table("terminal/predictions.csv"))
    with pytest.raises(InputError, match=r"^\S+ holds a finished run"):
        lightning_zoo.fit(*fit_arguments("cell", *options)[1:])


@pytest.mark.parametrize("strategy", ["ddp_notebook", "ddp_spawn"])
def test_strategies_that_cannot_finish_a_run_are_refused(ward, strategy):
    options = ("--data.target", ward, "--trainer.devices", 2, "--trainer.strategy", strategy)
    assert f"{strategy} is not supported" in refusal(*fit_arguments("run", *options))
