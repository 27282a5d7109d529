"""pLSA's optical flow and EM, at the sizes of recipes/paper/plsa.yaml."""

import warnings

import numpy as np
from scipy.ndimage import convolve, correlate, gaussian_filter
from sklearn.decomposition import NMF

from benchmarks.speed.setting import Setting
from lightning_zoo.solvers.flow import NEIGHBOURS, horn_schunck
from lightning_zoo.solvers.topics import free_topics

FRAMES, SIZE, SMOOTHNESS, FLOW_ITERATIONS = 64, 64, 15, 100
DOCUMENTS, BLOCKS, WORDS, TOPICS, EM_ITERATIONS = 30_000, 64, 60, 4, 50


def _images() -> np.ndarray:
    noise = np.random.default_rng(0).normal(size=(FRAMES + 1, SIZE, SIZE))
    return (128 + 600 * gaussian_filter(noise, 2)).astype(np.float32)


def _textbook_flow(pair: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    kernels = np.indices((2, 2, 2)) / 2 - 0.25
    by_time, by_y, by_x = (correlate(pair, kernel, mode="nearest", origin=-1)[0] for kernel in kernels)
    norm = SMOOTHNESS**2 + by_x**2 + by_y**2
    u = v = np.zeros_like(norm)
    for _ in range(FLOW_ITERATIONS):
        u, v = convolve(u, NEIGHBOURS, mode="nearest"), convolve(v, NEIGHBOURS, mode="nearest")
        residual = (by_x * u + by_y * v + by_time) / norm
        u, v = u - by_x * residual, v - by_y * residual
    return u, v


def scipy_flow(setting: Setting) -> float:
    images = _images()
    return setting.fastest(lambda: [_textbook_flow(images[frame : frame + 2]) for frame in range(FRAMES)]) / FRAMES


def batched_flow(setting: Setting) -> float:
    images = _images()
    return setting.fastest(lambda: horn_schunck(images[:-1], images[1:], SMOOTHNESS, FLOW_ITERATIONS)) / FRAMES


def _documents() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Counts, and the topics and mixtures to start from."""
    rng = np.random.default_rng(0)

    def drawn(evenness: float) -> tuple[np.ndarray, np.ndarray]:
        return rng.dirichlet(np.full(WORDS, evenness), TOPICS), rng.dirichlet(np.full(TOPICS, evenness), DOCUMENTS)

    topics, mixtures = drawn(0.3)
    return rng.multinomial(BLOCKS, mixtures @ topics).astype(float), *drawn(1)


def nmf(setting: Setting) -> float:
    warnings.simplefilter("ignore")  # that so few iterations do not converge
    counts, topics, mixtures = _documents()
    model = NMF(TOPICS, init="custom", solver="mu", beta_loss="kullback-leibler", tol=1e-12, max_iter=EM_ITERATIONS)
    return setting.fastest(lambda: model.fit(counts, W=BLOCKS * mixtures, H=topics.copy())) / model.n_iter_


def em(setting: Setting) -> float:
    counts, topics, mixtures = _documents()
    return setting.fastest(lambda: free_topics(counts, topics, mixtures, iterations=EM_ITERATIONS)) / EM_ITERATIONS
