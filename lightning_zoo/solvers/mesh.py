"""The mean shape and warp of an active appearance model. Points are complex numbers, x + iy, in crop pixels."""

import cv2
import numpy as np
from scipy.spatial import Delaunay

from zoo_data.faces.geometry import to_pairs

FULL_MESH = 20  # fewer landmarks than this leave out most of the face
BORDER = np.array([0, 0.5, 1, 0.5j, 1 + 0.5j, 1j, 0.5 + 1j, 1 + 1j])


def aligned_to(shapes: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Each of (frames, points) shifted, scaled and turned to lie closest to `mean`."""
    centred = shapes - shapes.mean(axis=1, keepdims=True)
    return centred * (centred.conj() @ mean / (np.abs(centred) ** 2).sum(axis=1))[:, None] + mean.mean()


def procrustes_mean(shapes: np.ndarray) -> np.ndarray:
    """The shape that all can be brought closest to, laid where they lie on average."""
    centred = shapes - shapes.mean(axis=1, keepdims=True)
    scaled = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    # In the plane, the iterations of generalised Procrustes analysis converge on this eigenvector.
    mean = np.linalg.eigh(scaled.T @ scaled.conj()).eigenvectors[:, -1]
    return aligned_to(mean[None], shapes.mean(axis=0))[0]


class Mesh:
    """Delaunay triangles over the mean shape. A few landmarks are joined by fixed points on the crop's border."""

    def __init__(self, mean: np.ndarray, size: int) -> None:
        self.size = size
        self.fixed = BORDER * size - (0.5 + 0.5j) if len(mean) < FULL_MESH else BORDER[:0]
        triangles = Delaunay(to_pairs(np.concatenate([mean, self.fixed])))
        pixels = np.indices((size, size))[::-1].reshape(2, -1).T
        triangle = triangles.find_simplex(pixels)
        transform = triangles.transform[triangle]
        shares = np.einsum("pij,pj->pi", transform[:, :2], pixels - transform[:, 2])
        self.corners, self.shares = triangles.simplices[triangle], np.column_stack([shares, 1 - shares.sum(axis=1)])
        self.outside = (triangle < 0).reshape(size, size)

    def warp(self, image: np.ndarray, shape: np.ndarray) -> np.ndarray:
        """The image with its landmarks moved onto the mean shape, and its mean colour outside the mesh."""
        sources = np.einsum("pc,pc->p", np.concatenate([shape, self.fixed])[self.corners], self.shares)
        grid = to_pairs(sources.reshape(self.size, self.size))
        warped = cv2.remap(image, grid[..., 0], grid[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        if self.outside.any():
            warped[self.outside] = warped[~self.outside].mean(axis=0)
        return warped
