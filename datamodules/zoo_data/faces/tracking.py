"""Follow one person from frame to frame, and look for them when they are gone."""

import cmath
import math
from collections.abc import Iterable, Iterator

from zoo_data.faces.background import Background
from zoo_data.faces.detection import Detector, Face, faces_anywhere, faces_near, overlap
from zoo_data.faces.exposure import is_dark
from zoo_data.faces.flags import Flag
from zoo_data.faces.motion import INSTANT_SECONDS, carry, head_motion
from zoo_data.faces.person import SAME_PERSON, SURELY_SAME_PERSON, SURELY_SAME_SKIN, KnownPeople
from zoo_data.video import Frame

SAME_PICTURE = 0.8  # a `Motion.match` that needs no further proof
SAME_TONES = 0.08
DETECT_SECONDS = 0.29  # in between, the head's motion carries a face that does not change
REVIEW_SECONDS = 1.0
# In a gap most frames are only held, and looked at if the person turns up right after them.
HELD_SECONDS, HELD_FRAMES, HELD_PIXELS = 0.3, 8, 40_000_000
ALERT_SECONDS = 1.0
FINE_SEARCH_SECONDS = 2.0
# Light and posture change during a long gap, so a face where the person was lost needs less likeness.
PATIENCE_SECONDS, LEAST_LIKENESS = 60.0, 0.76

Tracked = tuple[Frame, Face | None, Flag]


class Tracker:
    def __init__(self, people: KnownPeople, detector: Detector) -> None:
        self.people, self.detector = people, detector
        self.held: list[Frame] = []
        self.visible = False
        self.detected = people.face
        self.seen_at = self.detected_at = self.searched_finely_at = 0.0
        self.reviewed_at = -math.inf
        self.flags = dict.fromkeys(people.others_at, Flag.OTHER_FACE)  # by time, until the frame is given out
        self.pixels = 0
        self.background = Background()

    def track(self, frames: Iterable[Frame]) -> Iterator[Tracked]:
        """Every frame, in order, with the person's face or None."""
        for frame in frames:
            yield from self._step(frame)
        if self.held:
            frame = self.held.pop()
            yield from self._settle(frame, self._search(frame))

    def _step(self, frame: Frame) -> Iterator[Tracked]:
        self.pixels = self.pixels or frame.image.size // 3
        face = self.people.face if frame.time == self.people.time else None
        if face is None and self.visible:
            last = self.people.person.last
            if frame.time - self.detected_at < DETECT_SECONDS:
                face = carry(self.detected, last, frame.image)
            face = face or self._follow(last, frame)
        if face is None:
            if self.visible or self._held_enough(frame):
                face = self._search(frame)
            else:
                face = self._search_in_place(frame) if frame.time - self.seen_at < ALERT_SECONDS else None
                if face is None:
                    self.held.append(frame)
                    return
        yield from self._settle(frame, face)

    def _held_enough(self, frame: Frame) -> bool:
        if len(self.held) >= min(HELD_FRAMES, HELD_PIXELS // self.pixels):
            return True
        return bool(self.held) and frame.time - self.held[0].time > HELD_SECONDS

    def _settle(self, frame: Frame, face: Face | None) -> Iterator[Tracked]:
        """Give out the held frames and this one, following the face backwards to where it appeared."""
        settled, later = [(frame, face)], face
        while self.held:
            earlier = self.held.pop()
            later = later and self._follow(later, earlier)
            settled.append((earlier, later))
        if face and self._may_be_someone_else(face, frame):
            self._flag(next(earlier for earlier, found in reversed(settled) if found), Flag.CHANGED)
        self.visible = face is not None
        if face:
            self.people.person.last, self.seen_at = face, frame.time
        if face and not face.carried_by:
            self.detected, self.detected_at = face, frame.time
            if frame.time - self.reviewed_at >= REVIEW_SECONDS:
                self._review(frame, face)
        return ((frame, face, self.flags.pop(frame.time, Flag.NONE)) for frame, face in reversed(settled))

    def _may_be_someone_else(self, face: Face, frame: Frame) -> bool:
        """Whether a face that was taken for the person leaves doubt."""
        person = self.people.person
        if face.carried_by or face is self.people.face or _same_picture(person.last, face):
            return False
        if not self.visible or frame.time - self.seen_at < INSTANT_SECONDS:
            unexplained = not continues(person.last, face)
        else:  # there was time for a grimace
            unexplained = person.skin_change(face) > SURELY_SAME_SKIN
        return unexplained and person.likeness(face) < SURELY_SAME_PERSON

    def _review(self, frame: Frame, face: Face) -> None:
        self.reviewed_at = frame.time
        self.people.person.remember(face)
        if is_dark(frame.image):
            self._flag(frame, Flag.DARK)
        # Nobody can have come into a picture that has not changed.
        if frame.time > self.people.searched_until and (self.background.changed(frame, face) or self.people.others):
            others = faces_anywhere(self.detector, frame.image, besides=face, known=self.people.last_faces())
            if self.people.note_others(face, others):
                self._flag(frame, Flag.OTHER_FACE)

    def _flag(self, frame: Frame, flag: Flag) -> None:
        self.flags[frame.time] = self.flags.get(frame.time, Flag.NONE) | flag

    def _follow(self, known: Face, frame: Frame) -> Face | None:
        """The face that continues `known` in the frame next to it."""
        faces = faces_near(self.detector, frame.image, known.region)
        crowded = len(faces) > 1 or any(_close(known, other.last) for other in self.people.others)
        in_place = [face for face in faces if overlap(known.region, face.region)]
        if not crowded and in_place and (_same_picture(known, in_place[0]) or self.people.presume(in_place)):
            return in_place[0]
        for face in sorted(faces, key=lambda face: abs(face.centre - known.centre)):
            if continues(known, face) and not (crowded and self.people.is_someone_else(face)):
                return face
        return self.people.recognise(faces) or (self.people.presume(in_place) if crowded else None)

    def _search_in_place(self, frame: Frame) -> Face | None:
        region = self.people.person.last.region
        faces = [face for face in faces_near(self.detector, frame.image, region) if overlap(face.region, region)]
        waited = min((frame.time - self.seen_at) / PATIENCE_SECONDS, 1)
        needed = SAME_PERSON + waited * (LEAST_LIKENESS - SAME_PERSON)
        return self.people.recognise(faces, needed) or self.people.presume(faces)

    def _search(self, frame: Frame) -> Face | None:
        if frame.damaged:
            return None
        if not self.visible and (face := self._search_in_place(frame)):
            return face
        # Looking for small faces is slow, so it gets rarer as the gap grows.
        pause = min((frame.time - self.seen_at) / 4, FINE_SEARCH_SECONDS)
        smallest = math.inf
        if not self.visible and frame.time - self.searched_finely_at >= pause:
            self.searched_finely_at = frame.time
            smallest = min(self.people.person.last.size / 2, max(frame.image.shape) / 50)
        known = self.people.last_faces()
        faces = faces_anywhere(self.detector, frame.image, smallest, known=known)
        if not faces and (lying := round(cmath.phase(self.people.person.last.pose.scale) / (math.pi / 2))):
            faces = faces_anywhere(self.detector, frame.image, known=known, turn=lying)
        face = self.people.recognise(faces)
        if face is None and self.visible and not self.people.others:  # a cut or a jolt has moved the only face
            face = self.people.presume(faces)
        if face is None:
            self.people.note_strangers(faces)
        if self.people.note_others(face, faces) if face else faces:
            self._flag(frame, Flag.OTHER_FACE)
        return face


def continues(known: Face, face: Face) -> bool:
    """Whether two faces in neighbouring frames are one picture that has moved."""
    if not overlap(known.region, face.region):
        return False
    # A passing hand or a blur spoils the detail, but hardly the colours.
    return _same_picture(known, face) or known.look.tone_change(face.look) < SAME_TONES


def _same_picture(known: Face, face: Face) -> bool:
    motion = head_motion(known, face)
    return bool(motion and motion.match >= SAME_PICTURE)


def _close(one: Face, other: Face) -> bool:
    return abs(one.centre - other.centre) < 0.75 * (one.size + other.size)
