"""The corpus of drawn faces: who is in it, and what happens in each video."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from zoo_data.corpora.synthetic import camera, motion
from zoo_data.corpora.synthetic.motion import FPS
from zoo_data.corpora.synthetic.people import Person
from zoo_data.corpora.synthetic.posed import POSED_PEOPLE, describe_tasks, describe_units
from zoo_data.corpora.synthetic.seeds import ACTING, DOMAIN_NAMES, FILMING, LOOKS, PLAN, VERSION, DomainName, stream
from zoo_data.corpus import Corpus, Description, FrameTable, Rating, Recording, Rendering
from zoo_data.errors import InputError
from zoo_data.scale import Scale

LONGEST_SECONDS = 4 * 3600

# A person's rated stretches take turns at these odds for their highest level, from 0 to 5, so that even
# four videos show both calm and strong pain.
STRONG, CALM = (0, 0, 0, 0, 0.25, 0.75), (1, 0, 0, 0, 0, 0)
MILD, MILD_OR_CALM = (0, 0.1, 0.35, 0.3, 0.25, 0), (0.4, 0.25, 0.25, 0.1, 0, 0)


@dataclass(frozen=True)
class Domain:
    room_name: str
    room: camera.Room
    people: int
    videos: int
    seconds: tuple[float, float]
    pain_share: float
    turns: tuple[tuple[float, ...], ...]
    labels: Callable[[np.ndarray], np.ndarray]
    scale: Scale


PAIN_DOMAINS = {
    "target": Domain(
        room_name="ward",
        room=camera.WARD,
        people=30,
        videos=4,
        seconds=(4, 6.8),
        pain_share=0.28,
        turns=(STRONG, CALM, MILD, MILD_OR_CALM),
        labels=motion.pain_levels,
        scale=Scale.between(0, 5),
    ),
    "source": Domain(
        room_name="studio",
        room=camera.STUDIO,
        people=16,
        videos=1,
        seconds=(11, 13),
        pain_share=0.5,
        turns=(STRONG,),
        labels=motion.pain_intensity,
        scale=Scale.between(0, 1, whole=False),
    ),
}


@dataclass(frozen=True)
class SyntheticVideo(Rendering):
    """One drawn video. Pain reaches the levels in `peaks`, one for each stretch between `edges` (frames)."""

    domain: str
    seed: int
    person: int
    video: int
    length: int
    edges: tuple[int, ...]
    peaks: tuple[int, ...]
    pain_share: float
    fps: float = FPS
    version: int = VERSION

    def units(self) -> np.ndarray:
        """The unrounded intensities, (length, len(UNITS))."""
        rng = stream(self.domain, self.seed, ACTING, self.person, self.video)
        return motion.act(rng, self.edges, self.peaks, self.pain_share)

    def crops(self, size: int) -> Iterator[np.ndarray]:
        person = Person.random(stream(self.domain, self.seed, LOOKS, self.person))
        rng = stream(self.domain, self.seed, FILMING, self.person, self.video)
        return camera.film(rng, PAIN_DOMAINS[self.domain].room, person, self.units(), size)


class SyntheticFaces(Corpus):
    """Drawn faces that wince, blink, talk and pose expressions. They need no files.

    Args:
        domain: `target` is a dim ward with pain levels from 0 to 5. `source` is a bright studio with
            other people and a continuous label from 0 to 1. `tasks` has five posed expressions for each
            person, half of whom have hypomimia. `units` has yet other people, with coded action units.
        people: How many people; by default 30 in the target, 16 in the source and otherwise 40.
        videos: Videos per person; by default 4 in the target and 1 in the source.
        seconds: The length of each video; by default 4 to 7 in the target, about 12 in the source and
            otherwise about 4.
        rated_every: Rate each interval of this many seconds, in place of each video as a whole.
        pain_share: Roughly the share of frames with pain, at most 0.5; by default 0.28 in the target
            and 0.5 in the source.
        seed: Another seed gives other people.
    """

    def __init__(
        self,
        domain: DomainName = "target",
        people: int | None = None,
        videos: int | None = None,
        seconds: float | None = None,
        rated_every: float | None = None,
        pain_share: float | None = None,
        seed: int = 0,
    ) -> None:
        if domain not in DOMAIN_NAMES:
            raise InputError(f"SyntheticFaces has no domain {domain!r}. Choose one of {', '.join(DOMAIN_NAMES)}.")
        _check("people", people, 1, 10_000, whole=True)
        _check("videos", videos, 1, 1_000, whole=True)
        _check("seconds", seconds, 1 / FPS, LONGEST_SECONDS)
        _check("rated_every", rated_every, 1, LONGEST_SECONDS)
        _check("pain_share", pain_share, 0, 0.5)
        _check("seed", seed, 0, 2**32 - 1, whole=True)
        self.domain, self.seconds, self.rated_every, self.seed = domain, seconds, rated_every, seed
        self._graded = False
        if defaults := PAIN_DOMAINS.get(domain):
            self.people = people or defaults.people
            self.videos = videos or defaults.videos
            self.pain_share = defaults.pain_share if pain_share is None else pain_share
            return
        self.people = people or POSED_PEOPLE
        for option, value in {"videos": videos, "rated_every": rated_every, "pain_share": pain_share}.items():
            if value is not None:
                raise InputError(f"SyntheticFaces: {option} is for the pain domains, not {domain}. Leave it out.")

    def labelled_by(self, column: str) -> Corpus:
        if self.domain != "tasks":
            return super().labelled_by(column)
        if column not in ("hypomimia", "severity"):
            raise InputError(f"The synthetic tasks have no label {column!r}. Choose hypomimia or severity.")
        relabelled = copy(self)
        relabelled._graded = column == "severity"
        return relabelled

    def describe(self) -> Description:
        if self.domain == "tasks":
            return describe_tasks(self.people, self.seconds, self.seed, graded=self._graded)
        if self.domain == "units":
            return describe_units(self.people, self.seconds, self.seed)
        domain = PAIN_DOMAINS[self.domain]
        return Description(
            name="synthetic faces" if self.domain == "target" else "synthetic studio faces",
            recordings=tuple(
                self._recording(video) for person in range(self.people) for video in self._videos_of(person)
            ),
            scale=domain.scale,
            measures="pain",
            action_units=motion.UNITS,
            synthetic=True,
        )

    def _videos_of(self, person: int) -> Iterator[SyntheticVideo]:
        turns = PAIN_DOMAINS[self.domain].turns
        rng = stream(self.domain, self.seed, PLAN, person)
        all_edges = [self._edges(rng) for _ in range(self.videos)]
        count = sum(len(edges) - 1 for edges in all_edges)
        order = rng.permutation(count) + person * count
        peaks = (int(rng.choice(len(CALM), p=turns[turn % len(turns)])) for turn in order)
        # The painful stretches make up for the calm ones.
        share = self.pain_share / (1 - sum(odds[0] for odds in turns) / len(turns))
        for video, edges in enumerate(all_edges):
            levels = tuple(next(peaks) for _ in edges[1:])
            yield SyntheticVideo(self.domain, self.seed, person, video, edges[-1], edges, levels, share)

    def _edges(self, rng: np.random.Generator) -> tuple[int, ...]:
        """The first frame of each rated stretch of a video, and then its length."""
        if self.seconds is None:
            length = round(rng.uniform(*PAIN_DOMAINS[self.domain].seconds) * FPS)
            length += length % 8 == 0  # real videos leave a tail after the last whole clip
        else:
            length = round(self.seconds * FPS)
        return (*range(0, length, round(self.rated_every * FPS) if self.rated_every else length), length)

    def _recording(self, video: SyntheticVideo) -> Recording:
        domain = PAIN_DOMAINS[self.domain]
        subject = f"{domain.room_name}{self.seed}-{video.person + 1:02}"
        name = f"{subject}/video{video.video + 1}"
        units, frames = video.units(), np.arange(video.length)
        labels = domain.labels(units)
        if self.rated_every is None:
            ratings = [Rating(float(labels.max()), name)]
        else:
            ratings = [
                Rating(float(labels[start:end].max()), f"{name}, interval {number}", start / FPS, end / FPS)
                for number, (start, end) in enumerate(pairwise(video.edges), 1)
            ]
        return Recording(
            name=name,
            subject=subject,
            footage=video,
            face="cropped",
            ratings=tuple(ratings),
            frame_labels=FrameTable(labels, frames, "frame", name),
            action_units=FrameTable(units.round(), frames, "frame", name),
        )


def _check(option: str, value: float | None, low: float, high: float, *, whole: bool = False) -> None:
    if value is not None and not (isinstance(value, int if whole else int | float) and low <= value <= high):
        kind = "a whole number" if whole else "a number"
        raise InputError(f"SyntheticFaces: {option} is {value!r}. Give {kind} from {low} to {high}.")
