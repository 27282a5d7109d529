"""What is remembered of the people in a video."""

from collections import deque
from dataclasses import dataclass, field

from zoo_data.faces.appearance import Look
from zoo_data.faces.detection import Face, overlap

# On the scale of `Look.likeness`.
SAME_PERSON, SURELY_SAME_PERSON, NOTHING_NEW = 0.86, 0.89, 0.94
IN_PLACE_BONUS = 0.05
# On the scale of `Look.skin_change`.
SURELY_SAME_SKIN, SAME_SKIN, SAME_BAND = 0.03, 0.045, 0.025
SAME_SIZE = 1.5
LOOKS_KEPT, LOOKS_COMPARED, OTHERS_KEPT = 32, 2, 6


class Person:
    def __init__(self, face: Face) -> None:
        self.last = face
        self._first = face.look  # kept for good, so that a long odd spell cannot push out the usual look
        self._looks: deque[Look] = deque(maxlen=LOOKS_KEPT)

    def likeness(self, face: Face) -> float:
        """To the closest remembered look."""
        return _closest(face, self._all_looks())

    def claim(self, face: Face) -> float:
        """Likeness, with position to decide between people who look alike."""
        return self.likeness(face) + IN_PLACE_BONUS * overlap(self.last.region, face.region)

    def has_skin_of(self, face: Face) -> bool:
        """As far as it shows: a covering or a glare is no evidence of someone else."""
        if self.skin_change(face) < SAME_SKIN or self.last.look.differs_by_glare(face.look):
            return True
        if any(look.band_change(face.look) < SAME_BAND for look in self._all_looks()):
            return True
        # A mask also misleads the detector about where the face's parts are.
        in_place = overlap(self.last.region, face.region)
        return in_place and self.last.look.band_change(Look.of(face.patch, self.last.pose)) < SAME_BAND

    def skin_change(self, face: Face) -> float:
        return min(look.skin_change(face.look) for look in self._all_looks())

    def _all_looks(self) -> list[Look]:
        return [self._first, self.last.look, *self._looks]

    def may_be(self, face: Face) -> bool:
        return self.has_skin_of(face) or self.likeness(face) >= SAME_PERSON

    def remember(self, face: Face) -> None:
        looks = [self._first, *self._looks]
        # The first test is the quick one: aligning two looks only makes them more alike.
        if looks[-1].likeness_as_is(face.look) < NOTHING_NEW and _closest(face, looks) < NOTHING_NEW:
            self._looks.append(face.look)
        self.last = face


def _closest(face: Face, looks: list[Look]) -> float:
    shortlist = sorted(dict.fromkeys(looks), key=lambda look: look.edges @ face.look.edges)[-LOOKS_COMPARED:]
    return max(look.likeness(face.look) for look in shortlist)


@dataclass
class KnownPeople:
    """The person to follow, who is certainly `face` at `time`, and those who are certainly someone else."""

    person: Person
    time: float
    face: Face
    others: deque[Person]
    # Those who showed while the person was not to be seen. They may yet prove to be the person in other light.
    strangers: deque[Person] = field(default_factory=lambda: deque(maxlen=OTHERS_KEPT))

    # What choosing the person has found: when others showed, and until when that need not be looked for again.
    others_at: set[float] = field(default_factory=set)
    searched_until: float = 0

    @classmethod
    def around(cls, time: float, face: Face, beside: list[Face]) -> "KnownPeople":
        people = cls(Person(face), time, face, deque(maxlen=OTHERS_KEPT))
        if people.note_others(face, beside):
            people.others_at.add(time)
        return people

    def note_others(self, own: Face, faces: list[Face]) -> bool:
        """Faces seen at the same moment as the person's `own` are not theirs. True if there are any."""
        apart = [face for face in faces if abs(face.centre - own.centre) > max(face.size, own.size) / 2]
        _remember(self.others, apart)
        return bool(apart)

    def last_faces(self) -> list[Face]:
        return [one.last for one in (self.person, *self.others, *self.strangers)]

    def note_strangers(self, faces: list[Face]) -> None:
        _remember(self.strangers, faces)

    def is_someone_else(self, face: Face) -> bool:
        if not self.others:
            return False
        return max(other.claim(face) for other in self.others) > self.person.claim(face)

    def recognise(self, faces: list[Face], needed: float = SAME_PERSON) -> Face | None:
        """The person's face, if it is among these."""
        alike = [face for face in faces if self.person.likeness(face) >= needed and not self.is_someone_else(face)]
        return max(alike, key=self.person.claim, default=None)

    def presume(self, faces: list[Face]) -> Face | None:
        """A lone face where the person is expected is theirs, unless there is evidence of someone else.

        A grimace changes a face's pattern and a lamp changes its colours, so neither is evidence by itself.
        This accepts the same colours, and `recognise` the same pattern.
        """
        if len(faces) != 1 or not self.person.has_skin_of(face := faces[0]) or self.is_someone_else(face):
            return None
        if not 1 / SAME_SIZE < face.size / self.person.last.size < SAME_SIZE:  # someone in front, or behind
            return None
        known = max((stranger.likeness(face) for stranger in self.strangers), default=0)
        return face if known < SAME_PERSON else None


def _remember(people: deque[Person], faces: list[Face]) -> None:
    for face in sorted(faces, key=lambda face: -face.size)[:OTHERS_KEPT]:
        claims = {one: one.claim(face) for one in people if overlap(one.last.region, face.region)}
        claims = claims or {one: one.claim(face) for one in people}
        if claims and max(claims.values()) >= SAME_PERSON:
            max(claims, key=claims.__getitem__).remember(face)
        else:
            people.append(Person(face))
