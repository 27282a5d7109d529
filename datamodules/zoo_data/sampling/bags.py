"""Which clips each training step sees. A step depends on the seed alone, never on the number of processes."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

import numpy as np
import torch

from zoo_data.batch import Bags, Clips
from zoo_data.labels.videos import Bag, Video
from zoo_data.sampling.augmentation import Augmentation
from zoo_data.sampling.clips import Decoded, Encoded, Stretch, load_clips, tiles
from zoo_data.sampling.scouting import peaks, scout
from zoo_data.scale import Scale


@dataclass(frozen=True)
class Item:
    """What one draw yields: a span with the windows inside it, or one rated interval."""

    video: Video
    ticks: range
    bags: tuple[Bag, ...] = ()


def items_of(video: Video, clip_length: int, stride: int) -> list[Item]:
    """The video's bags, with those that fit into one clip sharing it. Bags without a face teach nothing."""
    shows_face = video.timeline.shows_face
    if not video.bags:
        return [Item(video, ticks) for ticks in video.windows(clip_length, stride) if shows_face(ticks)]
    bags = sorted((bag for bag in video.bags if shows_face(bag.ticks)), key=lambda bag: bag.ticks.start)
    items, stop = [], 0
    for first, bag in enumerate(bags):
        if first < stop and stop == len(bags):
            break
        stop = max(stop, first + 1)
        while stop < len(bags) and bags[stop].ticks.stop <= bag.ticks.start + clip_length:
            stop += 1
        ticks = range(bag.ticks.start, max(inner.ticks.stop for inner in bags[first:stop]))
        items.append(Item(video, ticks, tuple(bags[first:stop])))
    return items


class BagSampler:
    """Draws and loads one domain's items.

    Each bag counts in inverse proportion to (the number of bags on its level) ** `balance`. An interval with
    more than `clips_per_interval` clips is seen through its `suspects`, where there are any, and random ones.
    """

    def __init__(
        self,
        videos: Sequence[Video],
        scale: Scale,
        clip_length: int,
        stride: int,
        balance: float,
        clips_per_interval: int,
        augmentation: Augmentation,
    ) -> None:
        self.scale, self.clip_length, self.clips_per_interval = scale, clip_length, clips_per_interval
        self.videos, self.augmentation = videos, augmentation
        self.content: Decoded | Encoded = Decoded(videos)
        self.items = [item for video in videos for item in items_of(video, clip_length, stride)]
        self.frame_labels = any(video.has_frame_labels for video in videos)
        self.suspects: dict[int, list[int]] = {}  # item -> its likeliest episodes, in ticks from its start
        self._scouted: dict[int, list[int]] = {}

        spans = Counter((id(item.video), bag) for item in self.items for bag in item.bags)
        level = {bag.label: int(scale.nearest_level(bag.label)) for _, bag in spans}
        on_level = Counter(level[bag.label] for _, bag in spans)
        self.draws_per_pass = len(self.items) * len(spans) // spans.total() if spans else len(self.items)
        self._weights = [
            np.array([on_level[level[bag.label]] ** -balance / spans[id(item.video), bag] for bag in item.bags])
            for item in self.items
        ]
        chances = np.array([weights.sum() if len(weights) else 1.0 for weights in self._weights])
        self._chances = chances / chances.sum()
        self._shuffle = not balance

    def draw(self, count: int, rng: np.random.Generator) -> list[tuple[int, int]]:
        """(item, seed) pairs. Without balancing, no item returns before all have had their turn."""
        if self._shuffle:
            rounds = [rng.permutation(len(self.items)) for _ in range(-(-count // len(self.items)))]
            items = np.concatenate(rounds)[:count]
        else:
            items = rng.choice(len(self.items), count, p=self._chances)
        return list(zip(items.tolist(), rng.integers(2**63, size=count).tolist(), strict=True))

    def long_items(self) -> list[int]:
        most = self.clip_length * self.clips_per_interval
        return [index for index, item in enumerate(self.items) if len(item.ticks) > most]

    def scout(self) -> None:
        """Take first suspects from the ratings and the pixels alone."""
        indices = self.long_items()
        labels = np.array([self.items[index].bags[0].label for index in indices])
        if len(set(labels)) > 1:
            traces = scout([Stretch(self.items[index].video, self.items[index].ticks) for index in indices], labels)
            self._scouted = {index: self._peaks(trace) for index, trace in zip(indices, traces, strict=True)}
            self.suspects = dict(self._scouted)

    def find_suspects(self, index: int, score: Callable[[list[Stretch]], np.ndarray]) -> list[int]:
        """Score all of a long interval. Its peaks take turns with the scout's, which a young model may still miss."""
        item = self.items[index]
        stretches = tiles(item.video, item.ticks, self.clip_length)
        trace = np.full(len(item.ticks) + self.clip_length, np.nan)
        for stretch, scores in zip(stretches, score(stretches), strict=True):
            start = stretch.ticks.start - item.ticks.start
            trace[start : start + self.clip_length] = scores
        suspects: list[int] = []
        for peak in chain(*zip_longest(self._peaks(trace), self._scouted.get(index, []))):
            if peak is not None and all(abs(peak - other) > self.clip_length // 4 for other in suspects):
                suspects.append(peak)
        return suspects

    def _peaks(self, trace: np.ndarray) -> list[int]:
        return peaks(trace, self.clips_per_interval, self.clip_length)

    def _stretches(self, index: int, rng: np.random.Generator) -> list[Stretch]:
        item, length, count = self.items[index], self.clip_length, self.clips_per_interval
        every = tiles(item.video, item.ticks, length)
        if len(every) <= count:
            return every
        # Half of the clips are the first suspects, one is left to chance, and the rest are drawn from other suspects.
        suspects, sure = self.suspects.get(index, []), -(-count // 2)
        chosen = suspects[:sure] + rng.permutation(suspects[sure:])[: max(count - sure - 1, 0)].tolist()
        moved = np.array(chosen, int) + rng.integers(-(length // 4), length // 4 + 1, len(chosen))
        starts = (item.ticks.start + moved - length // 2).clip(item.ticks.start, item.ticks.stop - length)
        stretches = [Stretch(item.video, range(start, start + length)) for start in starts]
        by_chance = rng.choice(len(every), count - len(stretches), replace=False)
        return stretches + [every[tile] for tile in by_chance]

    def load(self, draws: Sequence[tuple[int, int]]) -> Clips:
        rngs = [np.random.default_rng(seed) for _, seed in draws]
        groups = [self._stretches(index, rng) for (index, _), rng in zip(draws, rngs, strict=True)]
        stretches = [stretch for group in groups for stretch in group]
        owners = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        clips = load_clips(stretches, self.clip_length, self.content)
        for clip, owner in zip(clips.frames.numpy(), owners, strict=True):
            self.augmentation.on_host(clip, rngs[owner])
        augmentation = np.stack([self.augmentation.draw(rngs[owner]) for owner in owners])

        mask = clips.mask.numpy()
        ticks = np.array([stretch.ticks.start for stretch in stretches])[:, None] + np.arange(self.clip_length)
        labels, weights, members = [], [], []
        for draw, (index, _) in enumerate(draws):
            own = mask & (owners == draw)[:, None]
            for bag, weight in zip(self.items[index].bags, self._weights[index], strict=True):
                labels.append(bag.label)
                weights.append(weight / self._weights[index].sum() / len(draws))
                members.append((own & (ticks >= bag.ticks.start) & (ticks < bag.ticks.stop)).ravel())
        bags = None
        if labels:
            bags = Bags(self._levels(labels), torch.tensor(weights).float(), torch.from_numpy(np.stack(members)))
        frame_labels = self._frame_labels(stretches, mask) if self.frame_labels else None
        return replace(clips, frame_labels=frame_labels, bags=bags, augmentation=torch.from_numpy(augmentation))

    def _frame_labels(self, stretches: list[Stretch], mask: np.ndarray) -> torch.Tensor:
        labels = np.full(mask.shape, np.nan)
        for row, stretch in zip(labels, stretches, strict=True):
            video, ticks = stretch.video, stretch.ticks
            row[: len(ticks)] = video.labels[video.timeline.shown[ticks.start : ticks.stop]]
        return self._levels(np.where(mask, labels, np.nan))

    def _levels(self, labels: list[float] | np.ndarray) -> torch.Tensor:
        return torch.from_numpy(self.scale.to_levels(labels)).float()
