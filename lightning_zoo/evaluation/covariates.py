"""Do the classes differ in age or sex, and how far would those alone get?"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from lightning_zoo.solvers.inner_loop import Scaling, one_against_all
from zoo_data.takes import Take

MOST_LEVELS_SHOWN = 5


def balance(takes: Sequence[Take]) -> dict[str, dict[str, str]]:
    """For each covariate and class, a summary over people."""
    table = _covariates(takes)
    people = table[~pd.DataFrame([(take.subject, take.label) for take in takes]).duplicated().to_numpy()]
    labels = np.array([take.label for take in takes])[people.index]
    return {str(name): {f"{label:g}": _summary(own) for label, own in people[name].groupby(labels)} for name in people}


def covariate_scores(known: Sequence[Take], tested: Sequence[Take]) -> np.ndarray:
    """Log-odds (tested, scored classes) of a logistic regression that has seen only the `known` covariates."""
    rows = pd.get_dummies(_covariates([*known, *tested])).to_numpy(float)
    rows = np.column_stack([Scaling.of(rows[: len(known)])(rows), np.zeros(len(rows))])  # never without a column
    sides = one_against_all(np.array([take.label for take in known]))
    fits = [LogisticRegression(class_weight="balanced").fit(rows[: len(known)], side) for side in sides.T]
    return np.column_stack([fit.decision_function(rows[len(known) :]) for fit in fits])


def _covariates(takes: Sequence[Take]) -> pd.DataFrame:
    return pd.DataFrame([dict(take.recording.covariates) for take in takes])


def _summary(values: pd.Series) -> str:
    known = values.dropna()
    if pd.api.types.is_numeric_dtype(known) and len(known):
        text = f"mean {known.mean():.3g}, SD {known.std(ddof=len(known) > 1):.2g}"
    else:
        text = ", ".join(f"{count} {level}" for level, count in known.value_counts().head(MOST_LEVELS_SHOWN).items())
    return f"{text or 'unknown'} ({len(known)} of {len(values)} people)"
