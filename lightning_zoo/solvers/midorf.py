"""A chain of hidden ordinal levels whose maximum is the bag's label: inference, likelihood and fitting."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, ndtr, softmax

from lightning_zoo.solvers.bag_regression import BagRegression

# With this floor under a level's probability and this bound on log-weights, rescaling at each frame keeps the sums
# in range, and is much faster than working in logarithms.
LEAST_PROBABILITY = 1e-100
LOG_BOUND = 20.0
LONGEST_CHAIN = 500
NUMBERS_AT_ONCE = 2**25
STARTING_RANGE = 15.0  # of a scale of six or more levels, in standard deviations of the noise


class Field(NamedTuple):
    """A frame's level is the number of `cuts` below its projection on `direction` plus N(0, 1) noise."""

    direction: np.ndarray
    cuts: np.ndarray
    transitions: np.ndarray
    bonus: np.ndarray  # for each frame at the bag's own level

    @classmethod
    def of(cls, vector: np.ndarray, levels: int) -> Self:
        """The cuts stay in order because the vector holds the first, and then the logarithms of the gaps."""
        direction, first, gaps, transitions, bonus = np.split(
            vector, np.cumsum([len(vector) - levels**2 - levels, 1, levels - 2, levels**2])
        )
        return cls(direction, np.append(first, np.exp(gaps)).cumsum(), transitions.reshape(levels, levels), bonus)


class Chains:
    """Forward-backward for several bags and every bag level y at once.

    A state is a level up to y and a flag, which is raised once y has occurred and must be up at the end. Frames are
    held by time and then by bag, longest bag first, so that a step works on just the bags that last that long.
    """

    def __init__(self, field: Field, bags: Sequence[np.ndarray]) -> None:
        """`bags` holds each one's features, longest first."""
        self.levels = levels = len(field.transitions)
        lengths = np.array([len(bag) for bag in bags])
        self.order = np.concatenate([np.arange(length) for length in lengths]).argsort(kind="stable")
        self.ends = lengths.cumsum()
        edges = np.append(0, (len(bags) - np.bincount(lengths).cumsum()[:-1]).cumsum()).tolist()
        self.steps = list(map(slice, edges, edges[1:]))

        self.distances = field.cuts[:, None] - np.concatenate([bag @ field.direction for bag in bags])[self.order]
        self.emissions = _probit(self.distances)
        entering, self.moves = _moves(field)
        self.forward: list[np.ndarray] = []  # for each step (y, state, bag)
        self.totals = np.empty((levels, len(self.order)))
        self.flagged = np.empty((levels, len(bags)))
        emissions, arrivals = np.tile(self.emissions, (2, 1)), self.moves.transpose(0, 2, 1).copy()
        for step in self.steps:
            alive = step.stop - step.start
            states = (arrivals @ self.forward[-1][..., :alive] if self.forward else entering) * emissions[:, step]
            self.totals[:, step] = total = states.sum(axis=1)
            states /= total[:, None]
            self.forward.append(states)
        for bag, length in enumerate(lengths):
            self.flagged[:, bag] = self.forward[length - 1][:, levels:, bag].sum(axis=1)
        log_totals = np.add.reduceat(self.by_bag(np.log(self.totals)), self.ends - lengths, axis=1)
        self.log_sums = log_totals + np.log(self.flagged)  # log Z (y, bag)

    def by_bag(self, values: np.ndarray) -> np.ndarray:
        """With the frames, on the last axis, back in their bags' order."""
        ordered = np.empty_like(values)
        ordered[..., self.order] = values
        return ordered

    def expectations(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """Marginals (level, frame), counts of transitions and the count of frames at y, under `weights` (y, bag)."""
        levels, emissions = self.levels, np.tile(self.emissions, (2, 1))
        backward = np.zeros((levels, 2 * levels, weights.shape[1]))
        backward[:, levels:] = (weights / self.flagged)[:, None]
        marginals, moves = np.empty_like(emissions), np.zeros_like(self.moves)
        for time in reversed(range(len(self.steps))):
            step, alive = self.steps[time], self.forward[time].shape[-1]
            occupied = self.forward[time] * backward[..., :alive]
            marginals[:, step] = occupied.sum(axis=0)
            if time:
                ahead = backward[..., :alive] * emissions[:, step] / self.totals[:, None, step]
                moves += self.forward[time - 1][..., :alive] @ ahead.transpose(0, 2, 1)
                backward[..., :alive] = self.moves @ ahead
        moves *= self.moves
        at_bag_level = np.trace((moves.sum(axis=1) + occupied.sum(axis=2))[:, levels:])
        transitions = moves.reshape(2 * levels, levels, 2, levels).sum(axis=(0, 2))
        return marginals[:levels] + marginals[levels:], transitions, at_bag_level


def _probit(distances: np.ndarray) -> np.ndarray:
    """Each level's probability, taken from the nearer tail so that it does not cancel."""
    distances = np.pad(distances, ((1, 1), (0, 0)), constant_values=((-np.inf, np.inf), (0, 0)))
    tails = np.copysign(ndtr(-np.abs(distances)), -distances)
    return np.diff(tails, axis=0) + np.diff(~np.signbit(distances), axis=0) + LEAST_PROBABILITY


def _moves(field: Field) -> tuple[np.ndarray, np.ndarray]:
    """The weights of starting in a state (y, state, 1) and of moving (y, from, to). Flagged states come second."""
    levels = len(field.transitions)
    lower, own = np.tri(levels, k=-1), np.exp(field.bonus) * np.eye(levels)
    unflagged, flagged = np.hstack([lower, own]), np.hstack([0 * lower, lower + own])
    allowed = np.stack([unflagged, flagged], axis=1).repeat(levels, axis=1)
    return unflagged[..., None], allowed * np.tile(np.exp(field.transitions), (2, 2))


def _batches(bags: Sequence[np.ndarray], levels: int) -> Iterator[np.ndarray]:
    """The bags' numbers, longest first, in lots that bound the memory."""
    lengths = np.array([len(bag) for bag in bags])
    order = np.argsort(-lengths, kind="stable")
    lots = lengths[order].cumsum() * 2 * levels * (levels + 8) // NUMBERS_AT_ONCE
    return (order[lots == lot] for lot in np.unique(lots))


def marginals(field: Field, bags: Sequence[np.ndarray]) -> list[np.ndarray]:
    """For each bag of unknown label, the probabilities (frame, level)."""
    found: dict[int, np.ndarray] = {}
    for batch in _batches(bags, len(field.transitions)):
        chains = Chains(field, [bags[bag] for bag in batch])
        mixed = chains.by_bag(chains.expectations(softmax(chains.log_sums, axis=0))[0])
        found.update(zip(batch, np.split(mixed.T, chains.ends[:-1]), strict=True))
    return [found[bag] for bag in range(len(bags))]


def objective(
    vector: np.ndarray, bags: Sequence[np.ndarray], targets: np.ndarray, penalty: float
) -> tuple[float, np.ndarray]:
    """The penalised negative log-likelihood of `targets`, probabilities (y, bag), and its gradient."""
    field = Field.of(vector, len(targets))
    bonus_penalty = penalty * max(map(len, bags))  # it counts once for every frame of a bag
    loss = (
        penalty * (np.sum(field.direction**2) + np.sum(field.transitions**2)) + bonus_penalty * field.bonus.item() ** 2
    )
    by_direction, by_transitions = 2 * penalty * field.direction, 2 * penalty * field.transitions
    by_cuts, by_bonus = np.zeros_like(field.cuts), 2 * bonus_penalty * field.bonus.item()
    for batch in _batches(bags, len(targets)):
        chains = Chains(field, own := [bags[bag] for bag in batch])
        log_posterior = log_softmax(chains.log_sums, axis=0)
        loss -= np.sum(targets[:, batch] * log_posterior)
        occupied, transitions, at_bag_level = chains.expectations(np.exp(log_posterior) - targets[:, batch])
        density = np.exp(-(chains.distances**2) / 2) / np.sqrt(2 * np.pi)
        by_distance = -np.diff(occupied / chains.emissions, axis=0) * density
        by_frame = np.split(chains.by_bag(-by_distance.sum(axis=0)), chains.ends[:-1])
        by_direction += sum(map(np.matmul, by_frame, own))
        by_cuts += by_distance.sum(axis=1)
        by_transitions += transitions
        by_bonus += at_bag_level
        del chains  # before the next lot is made
    by_gaps = by_cuts[::-1].cumsum()[::-1] * np.append(1, np.diff(field.cuts))
    return loss, np.concatenate([by_direction, by_gaps, by_transitions.ravel(), [by_bonus]])


def _start(bags: Sequence[np.ndarray], labels: np.ndarray, levels: int) -> np.ndarray:
    """From multiple-instance regression. From zero, the fit tells bags apart by their means and misplaces the pain."""
    edges = np.cumsum([0, *map(len, bags)])
    regression = BagRegression(np.concatenate(bags), list(map(slice, edges, edges[1:])), labels, np.ones(len(bags)))
    *slopes, intercept = regression.solve(sharpness=5, penalty=0.1)
    gap = STARTING_RANGE / max(levels - 1, 5)
    return np.r_[gap * np.array([*slopes, 0.5 - intercept]), np.full(levels - 2, np.log(gap)), np.zeros(levels**2 + 1)]


def round_the_peak(bag: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """At most LONGEST_CHAIN frames, round the highest. Whole 15-minute chains would take hours to fit."""
    start = max(0, min(int((bag @ direction).argmax()) - LONGEST_CHAIN // 2, len(bag) - LONGEST_CHAIN))
    return bag[start : start + LONGEST_CHAIN]


def fields(
    bags: Sequence[np.ndarray], labels: np.ndarray, levels: int, penalties: Sequence[float], iterations: int
) -> Iterator[Field]:
    """A fit for each penalty, which starts from the one before. A label between two levels counts for both."""
    targets = (1 - np.abs(np.arange(levels)[:, None] - labels)).clip(0)
    dimensions = bags[0].shape[1]
    vector = _start(bags, labels, levels)
    bags = [round_the_peak(bag, vector[:dimensions]) for bag in bags]
    bounds = [(None, None)] * (dimensions + 1) + [(-LOG_BOUND, LOG_BOUND)] * (len(vector) - dimensions - 1)
    for penalty in penalties:
        arguments, options = (bags, targets, penalty), {"maxiter": iterations}
        vector = minimize(objective, vector, arguments, "L-BFGS-B", jac=True, bounds=bounds, options=options).x
        yield Field.of(vector, levels)
