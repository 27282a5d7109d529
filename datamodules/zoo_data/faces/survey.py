"""Who is in the footage, and who is there most, from a few frames a second."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

from zoo_data.faces.background import Background
from zoo_data.faces.detection import Detector, Face, faces_anywhere, faces_near, faces_overlooked, overlap
from zoo_data.faces.person import SAME_PERSON, Person
from zoo_data.faces.tracking import HELD_PIXELS, continues
from zoo_data.video import Frame, Overview

STEP_SECONDS, FINE_SEARCH_SECONDS = 0.25, 2.0
OPENING_SECONDS = 3.0
WAIT_FOR_PAIR_SECONDS = 60.0
FACES_CONSIDERED = 8
SKIPPED_KEPT = 15
LEAD_SECONDS = 2 * STEP_SECONDS  # a smaller lead may come from which frames were looked at
FEW_FRAMES = 50  # as quick to decode as the footage is to open again
SMALLEST_RIVAL = 0.5  # of the first person's size: someone in the background is not the subject


@dataclass(eq=False)
class Candidate:
    person: Person
    faces: dict[float, Face]  # by time: those of the opening, or else the first
    seen_at: float
    seconds: float = 0  # in which this was the one to follow

    @property
    def arrival(self) -> float:
        return next(iter(self.faces))

    @property
    def size(self) -> float:
        return self.faces[self.arrival].size

    def standing(self, opening: float) -> float:
        """Size, discounted for coming late: a patient outranks a distant bystander, a visitor does not."""
        return _discounted(self.size, self.arrival - opening)


def _discounted(size: float, lateness: float) -> float:
    return size / (1 + 2 * max(lateness - 1.2 * STEP_SECONDS, 0))


@dataclass
class Survey:
    frames: Iterator[Frame]
    detector: Detector
    candidates: list[Candidate] = field(default_factory=list)
    frames_read: int = 0
    time: float = 0  # of the last frame read
    opening_end: float = 0
    _due: float = 0
    _sampled_at: float = 0
    _skipped: deque[Frame] = field(default_factory=deque)

    def opening(self, pair: bool) -> list[Candidate]:
        """The people of the opening, which starts with the first face and, for a `pair`, waits for two."""
        fine_due, turn, background = 0.0, 1, Background()
        for frame in self._samples():
            smallest = min((one.person.last.size / 1.5 for one in self.candidates), default=math.inf)
            if self.candidates or background.changed(frame) or frame.time >= fine_due:
                faces = self._search(frame, smallest / 2 if pair else smallest)
            else:
                faces = []
            if not faces and frame.time >= fine_due:
                faces = faces_overlooked(self.detector, frame.image, turn)
                fine_due, turn = frame.time + FINE_SEARCH_SECONDS, -turn
            for one, face in self._link(frame, faces).items():
                one.faces[frame.time] = face
            lasting = [one for one in self.candidates if len(one.faces) > 1]
            if not lasting:
                del self.candidates[: -4 * FACES_CONSIDERED]
            self.opening_end = frame.time
            elapsed = frame.time - min((one.arrival for one in lasting), default=frame.time)
            self._due = frame.time + STEP_SECONDS * (1 if elapsed < 1 else 2)
            if not pair and self._is_unbeatable(lasting, frame):
                break
            if elapsed >= (WAIT_FOR_PAIR_SECONDS if pair and not first_pair(lasting) else OPENING_SECONDS):
                break
        # What shows only once is most likely no face.
        return [one for one in self.candidates if len(one.faces) > 1] or list(self.candidates)

    def later(self, first: Candidate) -> Iterator[tuple[float, list[Candidate]]]:
        """Moments after the opening, and who shows. Where `first` does, the others are not looked for."""
        for frame in self._samples():
            last = first.person.last
            there = [f for f in faces_near(self.detector, frame.image, last.region) if overlap(f.region, last.region)]
            if not any(first.person.may_be(face) for face in there):
                there = self._search(frame, first.size / 2)
            seen = self._link(frame, there)
            self._due = frame.time + 2 * STEP_SECONDS
            yield frame.time, list(seen)
            self.candidates.sort(key=lambda one: (one is first or one in seen, one.seconds), reverse=True)
            del self.candidates[4 * FACES_CONSIDERED :]

    def _is_unbeatable(self, lasting: list[Candidate], frame: Frame) -> bool:
        """Whether someone stands so high that even a face that fills the picture would now come too late."""
        if not lasting or any(len(one.faces) == 1 and one.seen_at == frame.time for one in self.candidates):
            return False
        opening = min(one.arrival for one in lasting)
        most = _discounted(min(frame.image.shape[:2]), self._due - opening)
        return any(one.standing(opening) > most for one in lasting)

    def _samples(self) -> Iterator[Frame]:
        for frame in self.frames:
            self.frames_read, self.time = self.frames_read + 1, frame.time
            if frame.time < self._due - 1e-6:
                self._skipped.append(frame)
            elif not frame.damaged:
                yield frame

    def _search(self, frame: Frame, smallest: float) -> list[Face]:
        known = [one.person.last for one in self.candidates]
        return faces_anywhere(self.detector, frame.image, smallest, known=known)

    def _link(self, frame: Frame, faces: list[Face]) -> dict[Candidate, Face]:
        """Give each face to its candidate, or to a new one."""
        free = sorted(faces, key=lambda face: -face.size)[:FACES_CONSIDERED]
        pairs = [(one, face) for face in free for one in self.candidates]
        plain = len(pairs) == 1 and _in_place(*pairs[0])  # saves comparing patterns, which is slow
        claims = [(1 if plain else one.person.claim(face), one, face) for one, face in pairs]
        linked: dict[Candidate, Face] = {}
        for claim, one, face in sorted(claims, key=lambda entry: -entry[0]):
            if face in free and one not in linked and (claim >= SAME_PERSON or self._stayed(one, face)):
                free.remove(face)
                linked[one] = one.person.last = face
                one.seen_at = frame.time
        for face in free:
            self.candidates.append(Candidate(Person(face), {frame.time: face}, frame.time))
            linked[self.candidates[-1]] = face
        self._sampled_at = frame.time
        self._skipped = deque(maxlen=min(SKIPPED_KEPT, 3 * HELD_PIXELS // frame.image.size))
        return linked

    def _stayed(self, one: Candidate, face: Face) -> bool:
        """Whether a face that does not look like the candidate is theirs all the same, as the tracker would find."""
        known = one.person.last
        if _in_place(one, face):
            return True
        if one.seen_at != self._sampled_at:
            return False
        for frame in self._skipped:
            near = faces_near(self.detector, frame.image, known.region)
            known = next((found for found in near if continues(known, found)), known)
        return continues(known, face)


def _in_place(one: Candidate, face: Face) -> bool:
    return overlap(one.person.last.region, face.region) and one.person.has_skin_of(face)


def first_pair(candidates: list[Candidate]) -> tuple[float, list[Candidate]] | None:
    """The first moment with two or more people in the foreground, and who they are."""
    for time in sorted({time for one in candidates for time in one.faces}):
        sizes = {one: one.faces[time].size for one in candidates if time in one.faces}
        together = [one for one, size in sizes.items() if size > max(sizes.values()) / 3]
        if len(together) > 1:
            return time, together
    return None


def most_present(survey: Survey, first: Candidate, overview: Overview | None) -> Candidate:
    """`first`, unless someone else shows for longer without them than they show at all.

    The survey goes on only until the rest of the footage cannot change that.
    """
    opening = sorted({time for one in survey.candidates for time in one.faces})
    moments = chain(
        [(time, [one for one in survey.candidates if time in one.faces]) for time in opening], survey.later(first)
    )
    before, previous = opening[0], None
    for time, seen in moments:
        rivals = [one for one in seen if one.person.last.size >= SMALLEST_RIVAL * first.size]
        current = first if first in seen else max(rivals, key=lambda one: one.seconds, default=None)
        # A long wait between two moments is one in which nobody showed.
        for one in filter(None, (previous, current)):
            one.seconds += min(time - before, max(4 * STEP_SECONDS, 1.5 * _frame_seconds(survey))) / 2
        before, previous = time, current
        if overview and time >= opening[-1]:
            if _is_decided(survey, first, overview.length):
                break
            if time == opening[-1] and _leader(survey, first) is first and _stays(survey, first, overview):
                break
    else:
        if previous and previous.seen_at >= survey.time - 2 * STEP_SECONDS:
            previous.seconds += survey.time - before
    return _leader(survey, first)


def _frame_seconds(survey: Survey) -> float:
    return survey.time / max(survey.frames_read - 1, 1)


def _leader(survey: Survey, first: Candidate) -> Candidate:
    return max([first, *survey.candidates], key=lambda one: one.seconds + LEAD_SECONDS * (one is first))


def _is_decided(survey: Survey, first: Candidate, length: int) -> bool:
    if length < survey.frames_read:  # unknown, or wrong
        return False
    best, second, *_ = sorted([0, *(one.seconds + LEAD_SECONDS * (one is first) for one in survey.candidates)])[::-1]
    return best - second > (length - survey.frames_read) * _frame_seconds(survey)


def _stays(survey: Survey, first: Candidate, overview: Overview) -> bool:
    """Whether a few pictures from all over the footage make it needless to decode the rest twice."""
    if overview.length / 2 - survey.frames_read < FEW_FRAMES:
        return False
    reached = own = others = 0
    for number, frame in overview.pictures(survey.frames_read):
        faces = faces_anywhere(survey.detector, frame.image, first.size / 1.5, known=[first.person.last])
        if any(first.person.may_be(face) for face in faces):
            own += 1
        else:
            others += any(face.size >= SMALLEST_RIVAL * first.size for face in faces)
        reached = number
    return reached >= overview.length / 2 and 3 * others <= own
