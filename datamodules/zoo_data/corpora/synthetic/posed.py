"""The two corpora for hypomimia: posed tasks in a clinic, and coded action units to learn from first."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from zoo_data.corpora.synthetic import camera, posing
from zoo_data.corpora.synthetic.people import Person
from zoo_data.corpora.synthetic.posing import POSED_FPS, TASKS, Manner
from zoo_data.corpora.synthetic.seeds import ACTING, FILMING, LOOKS, PLAN, VERSION, stream
from zoo_data.corpus import Description, FrameTable, Rating, Recording, Rendering
from zoo_data.scale import Scale

POSED_PEOPLE = 40
TASK_SECONDS, UNITS_SECONDS = (3.6, 4.6), 4
WORST_SEVERITY = 3


@dataclass(frozen=True)
class TaskVideo(Rendering):
    """One person posing one expression."""

    seed: int
    person: int
    task: str
    length: int
    severity: int
    fps: float = POSED_FPS
    version: int = VERSION

    def manner(self) -> Manner:
        return Manner.random(stream("tasks", self.seed, ACTING, self.person), self.severity)

    def course(self) -> np.ndarray:
        """How far the expression has come in each frame, from 0 to 1."""
        return posing.course(self._stream(PLAN), self.manner(), self.length)

    def apex(self) -> range:
        """The frames in which the expression is held."""
        held = np.flatnonzero(self.course() == 1)
        return range(held[0], held[-1] + 1)

    def units(self) -> np.ndarray:
        """The unrounded intensities, (length, 2 sides, len(UNITS))."""
        rng = self._stream(ACTING)
        return posing.pose(rng, TASKS[self.task], self.manner().strength * rng.lognormal(0, 0.12) * self.course())

    def crops(self, size: int) -> Iterator[np.ndarray]:
        person, blinking = _looks("tasks", self.seed, self.person), self.manner().seconds_between_blinks
        return camera.film(self._stream(FILMING), camera.CLINIC, person, self.units(), size, self.fps, blinking)

    def _stream(self, purpose: int) -> np.random.Generator:
        return stream("tasks", self.seed, purpose, self.person, 1 + list(TASKS).index(self.task))


@dataclass(frozen=True)
class UnitsVideo(Rendering):
    """One person with another expression in every frame. Nobody blinks, so shut eyes are always coded."""

    seed: int
    person: int
    length: int
    fps: float = POSED_FPS
    version: int = VERSION

    def units(self) -> np.ndarray:
        return posing.grimaces(stream("units", self.seed, ACTING, self.person), self.length)

    def crops(self, size: int) -> Iterator[np.ndarray]:
        rng, person = stream("units", self.seed, FILMING, self.person), _looks("units", self.seed, self.person)
        return camera.film(rng, camera.STUDIO, person, self.units(), size, self.fps, seconds_between_blinks=None)


def describe_tasks(people: int, seconds: float | None, seed: int, *, graded: bool) -> Description:
    """The label is the severity if `graded`, else whether there is any."""
    recordings = []
    for person in range(people):
        subject, severity = f"clinic{seed}-{person + 1:02}", _severity(seed, person)
        looks = _looks("tasks", seed, person)
        durations = stream("tasks", seed, FILMING, person).uniform(*TASK_SECONDS, len(TASKS))
        for task, duration in zip(TASKS, durations, strict=True):
            name = f"{subject}/{task}"
            recordings.append(
                Recording(
                    name=name,
                    subject=subject,
                    footage=TaskVideo(seed, person, task, _frames(seconds or duration), severity),
                    face="cropped",
                    ratings=(Rating(float(severity if graded else severity > 0), name),),
                    task=task,
                    covariates={"age": looks.age, "sex": looks.sex},
                )
            )
    return Description(
        name="synthetic posed faces",
        recordings=tuple(recordings),
        scale=Scale.between(0, WORST_SEVERITY if graded else 1),
        measures="hypomimia",
        synthetic=True,
    )


def describe_units(people: int, seconds: float | None, seed: int) -> Description:
    recordings = []
    for person in range(people):
        subject, video = f"lab{seed}-{person + 1:02}", UnitsVideo(seed, person, _frames(seconds or UNITS_SECONDS))
        name = f"{subject}/expressions"
        codes = FrameTable(posing.coded(video.units()), np.arange(video.length), "frame", name)
        recordings.append(Recording(name=name, subject=subject, footage=video, face="cropped", action_units=codes))
    return Description(
        name="synthetic action units", recordings=tuple(recordings), action_units=posing.CODED_UNITS, synthetic=True
    )


def _severity(seed: int, person: int) -> int:
    """One of each pair has hypomimia and the grades take turns, so that even small corpora are balanced."""
    pair, place = divmod(person, 2)
    return 1 + pair % WORST_SEVERITY if place == stream("tasks", seed, PLAN, pair).integers(2) else 0


def _looks(domain: str, seed: int, person: int) -> Person:
    return Person.random(stream(domain, seed, LOOKS, person))


def _frames(seconds: float) -> int:
    return max(1, round(seconds * POSED_FPS))
