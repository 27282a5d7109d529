"""Supervised pLSA on visual words of facial motion."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from scipy.sparse import csr_array

from lightning_zoo.features.encoder import Encoder
from lightning_zoo.features.frame_encoder import FrameEncoder
from lightning_zoo.features.raw import chunks
from lightning_zoo.features.words import FlowWords
from lightning_zoo.methods.solved import Setting, SolvedMethod
from lightning_zoo.registry import register
from lightning_zoo.solvers.arrays import Arrays
from lightning_zoo.solvers.topics import Counts, fold_in, free_topics, supervised_topics
from zoo_data.errors import InputError
from zoo_data.examples import Example


@register(
    "plsa",
    paper="Pain expression recognition based on pLSA model",
    supervision=("frame",),
    departures="Flow starts at the calm face; by default, placed words, fixed topics and the expected level.",
)
class PLSA(SolvedMethod):
    """A frame is a document, the blocks of its optical flow are words, and each level is a topic.

    The features only choose the calm frames at which flow starts. With no reference it starts at the previous frame.

    Args:
        words: Size of the vocabulary.
        block: Side of a block, in pixels.
        positions: The same motion in another block is another word. The paper discards the place.
        em: Training frames stay wholly of their level's topic, or EM goes on freely from there, as in the paper.
        smoothing: Added to each word's count in each topic.
        decoding: A frame's score is the mean level of its topics, or the level of its largest as in the paper.
        flow_smoothness: Horn and Schunck's alpha, in grey levels.
        flow_iterations: Their iterations.
    """

    def __init__(
        self,
        words: PositiveInt = 60,
        block: PositiveInt = 8,
        positions: bool = True,
        em: Literal["supervised", "free"] = "supervised",
        smoothing: PositiveFloat = 0.01,
        decoding: Literal["expected", "likeliest"] = "expected",
        flow_smoothness: PositiveFloat = 15.0,
        flow_iterations: PositiveInt = 100,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.words, self.block, self.positions, self.em = words, block, positions, em
        self.smoothing, self.decoding = smoothing, decoding
        self.flow_smoothness, self.flow_iterations = flow_smoothness, flow_iterations

    def make_encoder(self) -> Encoder:
        if self.block > self.task.crop.size:
            raise InputError(f"--model.block {self.block} is larger than --data.size {self.task.crop.size}. Lower it.")
        frames = FrameEncoder(self.features, self.task) if self.features.reference else None
        return FlowWords(frames, self.words, self.block, self.flow_smoothness, self.flow_iterations)

    def solutions(self, examples: Sequence[Example]) -> Iterator[tuple[Setting, Arrays]]:
        labels = np.concatenate([example.levels for example in examples])
        known = ~np.isnan(labels)
        counts = self._counts(np.concatenate([example.features for example in examples])[known])
        # A level that training never shows gets no topic, as a flat one would attract every unusual frame.
        levels, classes = np.unique(np.rint(labels[known]), return_inverse=True)
        topics = supervised_topics(counts, classes, len(levels), self.smoothing)
        if self.em == "free":
            mixtures = np.random.default_rng(0).dirichlet(np.ones(len(levels)), len(classes))
            topics, _ = free_topics(counts, topics, mixtures, self.smoothing)
        yield {}, {"topics": topics, "levels": levels}

    def score(self, solution: Arrays, features: np.ndarray) -> np.ndarray:
        mixtures = np.concatenate([fold_in(self._counts(rows), solution["topics"]) for rows in chunks(features)])
        levels = solution["levels"]
        return levels[mixtures.argmax(axis=1)] if self.decoding == "likeliest" else mixtures @ levels

    def _counts(self, rows: np.ndarray) -> Counts:
        frames, blocks = rows.shape
        words = rows.astype(int) + self.positions * self.words * np.arange(blocks)
        shape = frames, self.words * (blocks if self.positions else 1)
        counts = csr_array((np.ones(words.size), words.ravel(), np.arange(frames + 1) * blocks), shape)
        return counts if self.positions else counts.toarray()
