"""Decide whose face to follow, in a first and sparse pass over the footage."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from zoo_data.errors import InputError
from zoo_data.faces.detection import Detector, Face, faces_anywhere, overlap
from zoo_data.faces.person import SAME_PERSON, Cast, Person
from zoo_data.tables import parse_seconds
from zoo_data.video import Frame

NAMED_CHOICES = ("largest", "left", "right", "cropped")
STEP_SECONDS, FINE_SEARCH_SECONDS = 0.25, 2.0
OPENING_SECONDS = 3.0
WAIT_FOR_PAIR_SECONDS = 60.0
POINT_GRACE_SECONDS, LOOKS_BEFORE_POINT = 1.0, 20
FACES_CONSIDERED = 8


class NobodyThere(Exception):
    """`X,Y@TIME` points at no face."""


def check_face_choice(text: str) -> str:
    """The choice in its plain spelling."""
    choice = "".join(text.lower().split())
    if choice not in NAMED_CHOICES:
        _parse_point(choice)
    return choice


def _parse_point(choice: str) -> tuple[complex, float]:
    with suppress(ValueError):
        place, moment = choice.split("@")
        x, y = map(float, place.split(","))
        time = parse_seconds(moment)
        if all(0 <= number < math.inf for number in (x, y, time)):
            return complex(x, y), time
    raise InputError(
        f"{choice!r} is no way to choose a face. Use {', '.join(NAMED_CHOICES)}, or X,Y@TIME for the face at "
        "that pixel and moment, as in 320,180@1:05."
    )


def choose(frames: Iterable[Frame], choice: str, detector: Detector) -> Cast | None:
    """None if no face ever shows."""
    if choice not in NAMED_CHOICES:
        return _at_point(frames, *_parse_point(choice), detector)
    candidates = _survey(frames, detector, pair=choice != "largest")
    if not candidates:
        return None
    pair = _first_pair(candidates)
    if choice == "largest" or not pair:
        opening = min(candidate.arrival for candidate in candidates)
        chosen = max(candidates, key=lambda candidate: candidate.standing(opening))
        time = chosen.arrival
    else:
        time, together = pair
        chosen = (min if choice == "left" else max)(together, key=lambda one: one.faces[time].centre.real)
    cast = Cast.around(time, chosen.faces[time], [])
    for moment, face in chosen.faces.items():
        cast.note_others(face, [other.faces[moment] for other in candidates if moment in other.faces])
    for moment in sorted(chosen.faces, reverse=True):
        if moment < time:
            cast.person.remember(chosen.faces[moment])
    return cast


@dataclass(eq=False)
class _Candidate:
    person: Person
    faces: dict[float, Face]  # by time

    @property
    def arrival(self) -> float:
        return next(iter(self.faces))

    def standing(self, opening: float) -> float:
        """Size, discounted for coming late: a patient outranks a distant bystander, a visitor does not."""
        lateness = max(self.arrival - opening - 1.2 * STEP_SECONDS, 0)
        return self.faces[self.arrival].size / (1 + 2 * lateness)


def _survey(frames: Iterable[Frame], detector: Detector, pair: bool) -> list[_Candidate]:
    """The people of the opening, which starts with the first face and, for a `pair`, waits for two."""
    candidates: list[_Candidate] = []
    due = fine_due = 0.0
    for frame in frames:
        if frame.time < due - 1e-6:
            continue
        smallest = min((one.person.last.size / 1.5 for one in candidates), default=math.inf)
        if pair and candidates:
            smallest /= 2
        faces = faces_anywhere(detector, frame.image, smallest)
        if not faces and frame.time >= fine_due:
            faces, fine_due = faces_anywhere(detector, frame.image, 0), frame.time + FINE_SEARCH_SECONDS
        _link(candidates, frame.time, sorted(faces, key=lambda face: -face.size)[:FACES_CONSIDERED])
        lasting = [one for one in candidates if len(one.faces) > 1]
        if not lasting:
            del candidates[: -4 * FACES_CONSIDERED]
        elapsed = frame.time - min((one.arrival for one in lasting), default=frame.time)
        waiting = pair and not _first_pair(lasting)
        if elapsed >= (WAIT_FOR_PAIR_SECONDS if waiting else OPENING_SECONDS):
            break
        due = frame.time + STEP_SECONDS * (1 if elapsed < 1 else 2)
    # What shows only once is most likely no face.
    return [one for one in candidates if len(one.faces) > 1] or candidates


def _link(candidates: list[_Candidate], time: float, faces: list[Face]) -> None:
    claims = [(one.person.claim(face), one, face) for face in faces for one in candidates]
    free = list(faces)
    for claim, one, face in sorted(claims, key=lambda entry: -entry[0]):
        if claim >= SAME_PERSON and face in free and time not in one.faces:
            free.remove(face)
            one.faces[time] = one.person.last = face
    for face in list(free):
        there = [one for one in candidates if time not in one.faces and overlap(one.person.last.region, face.region)]
        if one := next((one for one in there if one.person.has_skin_of(face)), None):
            free.remove(face)
            one.faces[time] = one.person.last = face
    candidates.extend(_Candidate(Person(face), {time: face}) for face in free)


def _first_pair(candidates: list[_Candidate]) -> tuple[float, list[_Candidate]] | None:
    """The first moment with two or more people in the foreground, and who they are."""
    for time in sorted({time for one in candidates for time in one.faces}):
        sizes = {one: one.faces[time].size for one in candidates if time in one.faces}
        together = [one for one, size in sizes.items() if size > max(sizes.values()) / 3]
        if len(together) > 1:
            return time, together
    return None


def _at_point(frames: Iterable[Frame], point: complex, time: float, detector: Detector) -> Cast:
    earlier: list[list[Face]] = []
    due = end = 0.0
    for frame in frames:
        end = frame.time
        if frame.time > time + POINT_GRACE_SECONDS and due > time:
            break
        if frame.time < due - 1e-6:
            continue
        faces = faces_anywhere(detector, frame.image, 0)
        there = [face for face in faces if abs(face.centre - point) < 0.8 * face.size]
        if frame.time >= time - 1e-6 and there:
            return _traced_back(frame.time, min(there, key=lambda face: abs(face.centre - point)), faces, earlier)
        earlier.append(faces)
        due = frame.time + STEP_SECONDS
        if frame.time < time - 1e-6:
            due = min(max(due, frame.time + time / LOOKS_BEFORE_POINT), time)
    if end < time - 1e-6:
        raise NobodyThere(f"its last frame is at {end:g} s, before {time:g} s")
    raise NobodyThere(f"there is no face at pixel {point.real:g},{point.imag:g} at {time:g} s")


def _traced_back(time: float, face: Face, beside: list[Face], earlier: list[list[Face]]) -> Cast:
    """Learn how the person looked before `time`, so that tracking can begin with the first frame."""
    cast = Cast.around(time, face, beside)
    for faces in reversed(earlier):
        there = [face for face in faces if overlap(cast.person.last.region, face.region)]
        if own := cast.recognise(faces) or cast.presume(there):
            cast.person.remember(own)
            cast.note_others(own, faces)
    return cast
