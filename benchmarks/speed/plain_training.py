"""Training the plain way: every window read from image files, augmented and sent through a stock I3D."""

import os

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from benchmarks.speed.setting import Setting
from benchmarks.speed.stock_i3d import StockI3D

WINDOW, STRIDE, LEVELS, BATCH, STEPS = 64, 8, 6, 2, 2
BAGS_DELIVERED = 13


class Windows:
    def __init__(self, setting: Setting) -> None:
        os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
        import albumentations as A

        self.files = sorted((setting.scratch / "frames").iterdir())
        affine = A.Affine(scale=(0.92, 1.08), translate_percent=(-0.04, 0.04), rotate=(-6, 6), p=1)
        self.augment = A.Compose([A.HorizontalFlip(), affine, A.RandomBrightnessContrast(p=1)], seed=0)

    def __getitem__(self, number: int) -> Tensor:
        files = self.files[number * STRIDE :][:WINDOW]
        frames = np.stack([cv2.imread(str(file), cv2.IMREAD_COLOR_RGB) for file in files])
        return torch.from_numpy(self.augment(images=frames)["images"]).permute(3, 0, 1, 2).float().div_(255)


def one_core() -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)


def delivery(setting: Setting) -> float:
    one_core()
    windows = Windows(setting)
    return setting.fastest(lambda: [windows[number].shape for number in range(BAGS_DELIVERED)]) / BAGS_DELIVERED


def step(setting: Setting) -> float:
    os.environ["THP_MEM_ALLOC_ENABLE"] = "0"  # as in stock torch
    windows = Windows(setting)
    network = nn.Sequential(StockI3D(), nn.Dropout(), nn.Linear(1024, 512), nn.Linear(512, LEVELS))
    optimizer = torch.optim.SGD(network.parameters(), 1e-3, momentum=0.9)

    def train() -> None:
        optimizer.zero_grad()
        clips = torch.stack([windows[number] for number in range(BATCH)]).contiguous()
        F.cross_entropy(network(clips).amax(dim=1), torch.arange(BATCH)).backward()
        optimizer.step()

    return setting.fastest(train, STEPS) / BATCH
