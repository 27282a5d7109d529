"""Decide whose face to follow, in a first and sparse pass over the footage."""

import math
from collections.abc import Iterable
from contextlib import suppress

from zoo_data.errors import InputError
from zoo_data.faces.detection import Detector, Face, faces_anywhere, overlap
from zoo_data.faces.person import KnownPeople
from zoo_data.faces.survey import STEP_SECONDS, Survey, first_pair, most_present
from zoo_data.tables.table import parse_seconds
from zoo_data.video import Frame, Overview

NAMED_CHOICES = ("largest", "left", "right", "cropped")
POINT_GRACE_SECONDS, LOOKS_BEFORE_POINT = 1.0, 20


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


def choose(frames: Iterable[Frame], choice: str, detector: Detector, overview: Overview | None) -> KnownPeople | None:
    """None if no face ever shows. An `overview` saves reading most of the frames."""
    if choice not in NAMED_CHOICES:
        return _at_point(frames, *_parse_point(choice), detector)
    survey = Survey(iter(frames), detector)
    candidates = survey.opening(pair=choice != "largest")
    if not candidates:
        return None
    pair = first_pair(candidates)
    if choice == "largest" or not pair:
        opening = min(candidate.arrival for candidate in candidates)
        first = max(candidates, key=lambda candidate: candidate.standing(opening))
        chosen = most_present(survey, first, overview)
        time = chosen.arrival
    else:
        time, together = pair
        first = chosen = (min if choice == "left" else max)(together, key=lambda one: one.faces[time].centre.real)
    people = KnownPeople.around(time, chosen.faces[time], [])
    if chosen is not first:
        people.others.append(first.person)
    for moment, face in chosen.faces.items():
        if people.note_others(face, [other.faces[moment] for other in candidates if moment in other.faces]):
            people.others_at.add(moment)
    people.searched_until = survey.opening_end
    for moment in sorted(chosen.faces, reverse=True):
        if moment < time:
            people.person.remember(chosen.faces[moment])
    return people


def _at_point(frames: Iterable[Frame], point: complex, time: float, detector: Detector) -> KnownPeople:
    earlier: list[list[Face]] = []
    due = end = 0.0
    for frame in frames:
        end = frame.time
        if frame.time > time + POINT_GRACE_SECONDS and due > time:
            break
        if frame.time < due - 1e-6:
            continue
        faces = faces_anywhere(detector, frame.image, 0) or faces_anywhere(detector, frame.image, turn=1)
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


def _traced_back(time: float, face: Face, beside: list[Face], earlier: list[list[Face]]) -> KnownPeople:
    """Learn how the person looked before `time`, so that tracking can begin with the first frame."""
    people = KnownPeople.around(time, face, beside)
    for faces in reversed(earlier):
        there = [face for face in faces if overlap(people.person.last.region, face.region)]
        if own := people.recognise(faces) or people.presume(there):
            people.person.remember(own)
            people.note_others(own, faces)
    return people
