"""A cheap description of how a face looks: enough to tell apart the few people in one video."""

import cv2
import numpy as np

from zoo_data.faces.geometry import Patch, Similarity


def describe(patch: Patch, pose: Similarity) -> np.ndarray:
    image = patch.view(pose.widened(1.2), 24).astype(np.float32)
    look = (image - image.mean()).ravel()
    return look / (np.linalg.norm(look) + 1e-6)
