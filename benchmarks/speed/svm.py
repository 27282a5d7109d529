"""The search among 72 machines inside one outer fold, on made-up embeddings."""

import joblib
import numpy as np
import torch
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.speed.setting import Setting
from lightning_zoo.solvers.inner_loop import FOLDS, inner_folds
from lightning_zoo.solvers.svm_search import GRID, search_svm

PEOPLE, FRAMES, FEATURES, FACTORS = 40, 25, 2048, 64


def _embeddings() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows, classes and people. As with faces, people differ far more than classes do."""
    rng, people = np.random.default_rng(0), np.arange(PEOPLE).repeat(FRAMES)
    classes = people % 2
    factors = rng.normal(size=(PEOPLE, FACTORS))[people] + rng.normal(size=(len(people), FACTORS))
    mixed = (factors + 0.3 * classes[:, None]) @ rng.normal(size=(FACTORS, FEATURES)) / FACTORS**0.5
    return np.maximum(mixed + rng.normal(size=mixed.shape), 0), classes, people


def grid_search(setting: Setting) -> float:
    """The whole grid on the first of the equally large inner folds, times their number, and with no final fit."""
    rows, classes, people = _embeddings()
    held_out = inner_folds(classes, people) == 0
    search = GridSearchCV(
        make_pipeline(StandardScaler(), SVC(class_weight="balanced")),
        [{"svc__kernel": ["linear"], "svc__C": GRID}, {"svc__C": GRID, "svc__gamma": GRID}],
        scoring="roc_auc",
        cv=[(np.flatnonzero(~held_out), np.flatnonzero(held_out))],
        refit=False,
    )
    with joblib.parallel_config("threading", n_jobs=torch.get_num_threads()):
        return FOLDS * setting.fastest(lambda: search.fit(rows, classes), 1)


def shared_kernels(setting: Setting) -> float:
    embeddings = _embeddings()
    return setting.fastest(lambda: search_svm(*embeddings), 1)
