"""What finding a calm face needs, learnt from the labels that the supervision shows of the training people."""

from collections.abc import Sequence

import numpy as np

from lightning_zoo.features.calm import smoothed
from lightning_zoo.solvers.arrays import Arrays
from lightning_zoo.solvers.frame_levels import FrameLevels
from lightning_zoo.solvers.ridge import Ridge, centred, stretch
from zoo_data.examples import Example, labelled_rows
from zoo_data.labels.spec import IntensitySpec

ROUNDS, FOLDS = 5, 5
FIRST_PENALTY, RISE_PENALTY, LOOKS_PENALTY = 0.4, 0.05, 1.0
# The share of a person's mean that is taken out. The rest still teaches where nothing varies within a person.
FIRST_CENTRING, CENTRING = 0.8, 0.95
# As shares of the highest level in training:
CALM_BELOW, LEAST_NOISE, LEAST_LOOKS_ERROR = 0.1, 0.03, 0.08


def stack_labelled(
    examples: Sequence[Example], spec: IntensitySpec, smooth: bool = True
) -> tuple[np.ndarray, np.ndarray, FrameLevels]:
    """The rows that some label speaks for, the number of each one's example, and the guess at their levels."""
    lengths = [len(example.features) for example in examples]
    guess = FrameLevels(*labelled_rows(examples), sum(lengths), by_mean=spec.labelling.label_means == "overall")
    owners = np.repeat(np.arange(len(examples)), lengths)[guess.labelled]
    rows, first = np.empty((len(owners), examples[0].features.shape[1]), np.float32), 0
    for example, kept in zip(examples, np.split(guess.labelled, np.cumsum(lengths)[:-1]), strict=True):
        rows[first : first + kept.sum()] = (smoothed(example.features, spec.fps) if smooth else example.features)[kept]
        first += kept.sum()
    return rows, owners, guess


def fit_calm(people: Sequence[Sequence[Example]], spec: IntensitySpec) -> Arrays:
    """The arrays for `find_calm`."""
    rows, videos, guess = stack_labelled([example for own in people for example in own], spec)
    persons = np.unique(np.repeat(np.arange(len(people)), list(map(len, people)))[videos], return_inverse=True)[1]

    # Frames first inherit their bags' labels. Then the scorer and the frames' levels improve each other in turn.
    levels = guess.inherited()
    rise = Ridge(centred(rows, persons, FIRST_CENTRING)).solve(centred(levels, persons, FIRST_CENTRING), FIRST_PENALTY)[
        :-1
    ]
    within = Ridge(centred(rows, persons, CENTRING))
    for number in range(ROUNDS):
        if number:
            rise = within.solve(centred(levels, persons, CENTRING), RISE_PENALTY)[:-1]
        rises = _from_rest(rows @ rise, levels, persons, trust_levels=number > 0)
        levels = guess.shaped_by(rises)
    gain = stretch(rises, levels)
    rise, rises = rise * gain, rises * gain

    change = centred(levels - levels.mean(), persons, CENTRING).astype(np.float32) @ within.rows
    looks, unseen = Ridge(rows, persons % FOLDS).calibrated(levels, LOOKS_PENALTY)
    errors = [np.median(own) for own in np.split(unseen - rises, np.flatnonzero(np.diff(videos)) + 1)]
    highest = guess.highest
    fitted = {
        "rise": rise,
        "change_per_level": change / (change @ rise or 1),
        "looks": looks,
        "looks_error": max(np.sqrt(np.mean(np.square(errors))), LEAST_LOOKS_ERROR * highest),
        "noise": max(np.std(rises - levels), LEAST_NOISE * highest),
        "calm_share": np.clip(np.mean(levels < CALM_BELOW * highest), 0.1, 0.9),
        "highest": highest,
    }
    return {name: np.asarray(value, np.float32) for name, value in fitted.items()}


def _from_rest(scores: np.ndarray, levels: np.ndarray, persons: np.ndarray, trust_levels: bool) -> np.ndarray:
    """Shift each person's scores so that those with the lowest levels meet them."""
    shifted = scores.copy()
    for own in np.split(np.arange(len(scores)), np.flatnonzero(np.diff(persons)) + 1):
        low = own[levels[own] <= np.quantile(levels[own], 0.3)]
        shifted[own] -= np.median(scores[low] - trust_levels * levels[low])
    return shifted
