"""Our loading and training step, as recipes/paper/wsdaor.yaml sets them."""

from dataclasses import replace

import cv2
import numpy as np
import torch
import yaml
from lightning import Trainer

from benchmarks.speed.plain_training import BATCH, STEPS, STRIDE, WINDOW, one_core
from benchmarks.speed.setting import Setting
from lightning_zoo.methods.pain.wsdaor import WSDAOR
from lightning_zoo.runs.recipe_files import RECIPES
from zoo_data.batch import Batch
from zoo_data.corpora import SyntheticFaces
from zoo_data.modules import BagDataModule
from zoo_data.sampling.augmentation import Augmentation
from zoo_data.sampling.bags import BagSampler

SPAN = yaml.safe_load((RECIPES / "paper" / "wsdaor.yaml").read_bytes())["data"]["span"]
VIDEOS, FRAMES, FPS = 200, 237, 25  # about the size of UNBC-McMaster, which is too large to be kept decoded
AUGMENTATION = Augmentation(rotate=6, zoom=0.08, shift=0.04, gain=0.2, lift=0.2)


def _bound(span: int) -> tuple[WSDAOR, BagSampler]:
    faces, method = SyntheticFaces(people=3, videos=1, seconds=FRAMES / FPS), WSDAOR()
    data = BagDataModule(target=faces, val=1, test=1, size=224, window=WINDOW, stride=STRIDE, span=span)
    method.prepare(data, Trainer(accelerator="cpu"))
    videos = [replace(data.train_set[0]) for _ in range(VIDEOS)]
    return method, BagSampler(videos, method.task.scale, span, STRIDE, 1, data.clips_per_interval, AUGMENTATION)


def _bags_per_draw(sampler: BagSampler) -> float:
    """An epoch's bags over its draws, so a bag that several spans hold counts once."""
    return VIDEOS * len(sampler.items[0].video.bags) / sampler.draws_per_pass


def prepare(setting: Setting) -> None:
    crops, folder = _bound(WINDOW)[1].items[0].video.crops, setting.scratch / "frames"
    folder.mkdir()
    for number, frame in enumerate(crops.read(np.arange(len(crops)))):
        cv2.imwrite(str(folder / f"{number:03}.jpg"), frame[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88])


def delivery(setting: Setting) -> float:
    one_core()
    sampler, rng = _bound(SPAN)[1], np.random.default_rng(0)
    return setting.fastest(lambda: sampler.load(sampler.draw(1, rng)).pixels()) / _bags_per_draw(sampler)


def _step(setting: Setting, span: int) -> float:
    (method, sampler), rng = _bound(span), np.random.default_rng(0)
    optimizer = torch.optim.SGD(method.parameters(), 1e-3, momentum=0.9, fused=True)

    def train() -> None:
        optimizer.zero_grad()
        method.losses(Batch(sampler.load(sampler.draw(BATCH, rng)), None))["target"].backward()
        optimizer.step()

    return setting.fastest(train, STEPS) / BATCH / _bags_per_draw(sampler)


def span_step(setting: Setting) -> float:
    return _step(setting, SPAN)


def window_step(setting: Setting) -> float:
    return _step(setting, WINDOW)
