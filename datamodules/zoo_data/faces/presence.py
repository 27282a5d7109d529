"""Check that the person who opens the footage is the one who is there most."""

from itertools import chain

from zoo_data.faces.detection import faces_anywhere
from zoo_data.faces.survey import STEP_SECONDS, Candidate, Survey
from zoo_data.video import Overview

LEAD_SECONDS = 2 * STEP_SECONDS  # a smaller lead may come from which frames were looked at
FEW_FRAMES = 50  # as quick to decode as the footage is to open again
SMALLEST_RIVAL = 0.5  # of the first person's size: someone in the background is not the subject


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
