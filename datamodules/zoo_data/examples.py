"""A video's features beside its visible labels, for methods that see all of the data at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from zoo_data.labels.videos import Video
from zoo_data.scale import Scale


@dataclass(frozen=True, eq=False)
class Example:
    """`features` has a row for each tick that shows a face. Labels come as level numbers, from 0."""

    video: Video
    features: np.ndarray
    scale: Scale

    @cached_property
    def levels(self) -> np.ndarray:
        """One for each row, NaN where the supervision shows none."""
        timeline = self.video.timeline
        labels = self.video.labels[timeline.shown]
        # A labelled frame that no tick shows, such as a lone peak in a fast video, lends its label to its tick.
        for frame in np.flatnonzero(~np.isnan(self.video.labels)) if np.isnan(labels).any() else ():
            tick = timeline.ticks_of(range(frame, frame + 1)).start
            labels[tick] = self.video.labels[frame] if np.isnan(labels[tick]) else labels[tick]
        return self.scale.to_levels(labels[timeline.has_face])

    @cached_property
    def bags(self) -> list[tuple[slice, float]]:
        """Each bag's rows, never none, and its level."""
        rows = np.concatenate([[0], np.cumsum(self.video.timeline.has_face)]).tolist()
        bags = [(slice(rows[bag.ticks.start], rows[bag.ticks.stop]), bag.label) for bag in self.video.bags]
        return [(own, float(self.scale.to_levels(label))) for own, label in bags if own.stop > own.start]


def stacked_bags(examples: Sequence[Example]) -> tuple[np.ndarray, list[slice], np.ndarray]:
    """All rows in one array, with each bag's rows and level."""
    return np.concatenate([example.features for example in examples]), *labelled_rows(examples)


def labelled_rows(examples: Sequence[Example]) -> tuple[list[slice], np.ndarray]:
    """Each bag's rows among those of all examples, and its level. Where frames show labels, each is a bag."""
    bags, levels, first = [], [], 0
    for example in examples:
        known = np.flatnonzero(~np.isnan(example.levels)).tolist()
        for rows, level in [(slice(row, row + 1), example.levels[row]) for row in known] or example.bags:
            bags.append(slice(first + rows.start, first + rows.stop))
            levels.append(level)
        first += len(example.features)
    return bags, np.array(levels)


def balancing_weights(levels: np.ndarray, balance: float) -> np.ndarray:
    """1 gives all levels the same total weight, and 0 all items."""
    _, level, counts = np.unique(np.rint(levels), return_inverse=True, return_counts=True)
    return counts[level] ** -float(balance)
