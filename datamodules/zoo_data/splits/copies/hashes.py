"""Hashes of small grey pictures that outlast compression, and the search for similar ones."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.fft import dctn

SIDE = 32
FLAT = 8.0  # of a spectrum's length. A picture with less has nothing to be known by.
ORDERS = 32
_FADE = np.sin(np.pi * (np.arange(SIDE, dtype=np.float32) + 0.5) / SIDE)
# From coarse to fine, without the four coarsest, which tell of the light.
_FREQUENCIES = np.argsort(np.hypot(*np.mgrid[:SIDE, :SIDE]), axis=None, kind="stable")[4:]


def small_grey(image: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    return cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def spectra(pictures: np.ndarray, count: int) -> np.ndarray:
    """The coarsest cosine coefficients. The edges are faded out, since they show the background."""
    faded = (pictures - pictures.mean(axis=(1, 2), keepdims=True)) * np.outer(_FADE, _FADE)
    return dctn(faded, axes=(1, 2), norm="ortho").reshape(len(pictures), -1)[:, _FREQUENCIES[:count]]


def hashed(bits: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.packbits(bits, axis=1)).view("<u8")


def looks(spectra: np.ndarray) -> np.ndarray:
    """A bit says whether two coefficients have the same sign. The signs themselves would draw a sketch of the face."""
    return hashed((spectra[:, ::2] > 0) == (spectra[:, 1::2] > 0))


def agreement(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Row by row: 1 for equal hashes, and about 0 for unrelated ones."""
    return 1 - np.bitwise_count(ours ^ theirs).sum(axis=1) / (32 * ours.shape[1])


def similar(ours: Sequence[np.ndarray], theirs: Sequence[np.ndarray], least: float) -> list[list[int]]:
    """Our array and row, and those of its best match, for our hashes that have one of `least`. The best come first.

    Not all pairs are tried. Their hashes are sorted by their bytes in many orders, and each of ours is compared only
    with its two neighbours in each (Charikar 2002).
    """
    hashes, known = np.concatenate(ours), np.concatenate(theirs)
    rng, best, matches = np.random.default_rng(0), np.zeros(len(hashes)), np.zeros(len(hashes), int)
    for _ in range(ORDERS):
        chosen = rng.permutation(8 * known.shape[1])[:8]
        asked, keys = (own.view(np.uint8).take(chosen, axis=1).view("<u8")[:, 0] for own in (hashes, known))
        order = np.argsort(keys)
        places = np.searchsorted(keys[order], asked)
        for neighbours in (order.take(places - 1, mode="clip"), order.take(places, mode="clip")):
            alike = agreement(hashes, known[neighbours])
            matches, best = np.where(alike > best, neighbours, matches), np.maximum(alike, best)
    rows = np.argsort(-best, kind="stable")[: (best >= least).sum()]
    return np.column_stack([*_located(rows, ours), *_located(matches[rows], theirs)]).tolist()


def _located(rows: np.ndarray, arrays: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    starts = np.cumsum([0, *map(len, arrays)])
    owners = np.searchsorted(starts, rows, side="right") - 1
    return owners, rows - starts[owners]
