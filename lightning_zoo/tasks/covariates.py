"""Do the classes differ in age or sex, and how far would those alone get?"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from lightning_zoo.solvers.inner_loop import Scaling, one_against_all
from zoo_data.labels.stills import Stills

MOST_LEVELS_SHOWN = 5


def balance(recordings: Sequence[Stills]) -> dict[str, dict[str, str]]:
    """For each covariate and class, a summary over people."""
    table = _covariates(recordings)
    people = table[~pd.DataFrame([(stills.subject, stills.label) for stills in recordings]).duplicated().to_numpy()]
    labels = np.array([stills.label for stills in recordings])[people.index]
    return {str(name): {f"{label:g}": _summary(own) for label, own in people[name].groupby(labels)} for name in people}


def covariate_scores(known: Sequence[Stills], tested: Sequence[Stills]) -> np.ndarray:
    """Log-odds (tested, scored classes) of a logistic regression that has seen only the `known` covariates."""
    rows = pd.get_dummies(_covariates([*known, *tested])).to_numpy(float)
    rows = np.column_stack([Scaling.of(rows[: len(known)])(rows), np.zeros(len(rows))])  # never without a column
    sides = one_against_all(np.array([stills.label for stills in known]))
    fits = [LogisticRegression(class_weight="balanced").fit(rows[: len(known)], side) for side in sides.T]
    return np.column_stack([fit.decision_function(rows[len(known) :]) for fit in fits])


def _covariates(recordings: Sequence[Stills]) -> pd.DataFrame:
    return pd.DataFrame([dict(stills.recording.covariates) for stills in recordings])


def _summary(values: pd.Series) -> str:
    known = values.dropna()
    if pd.api.types.is_numeric_dtype(known) and len(known):
        text = f"mean {known.mean():.3g}, SD {known.std(ddof=len(known) > 1):.2g}"
    else:
        text = ", ".join(f"{count} {level}" for level, count in known.value_counts().head(MOST_LEVELS_SHOWN).items())
    return f"{text or 'unknown'} ({len(known)} of {len(values)} people)"
