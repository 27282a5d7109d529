"""What is remembered of one person."""

from collections import deque

import numpy as np

from zoo_data.faces.detection import Face

# Likeness is the cosine between two looks.
SAME_IN_NEXT_FRAME, SAME_AFTER_GAP, NOTHING_NEW = 0.5, 0.6, 0.92
LOOKS_KEPT = 32


class Person:
    def __init__(self, face: Face) -> None:
        self.last = face
        self._first = face.look  # kept for good, so that a long odd spell cannot push out the usual look
        self._looks = deque([face.look], maxlen=LOOKS_KEPT)

    def likeness(self, face: Face) -> float:
        return float(np.max(np.array([self._first, self.last.look, *self._looks]) @ face.look))

    def see(self, face: Face) -> None:
        if np.max(np.array(self._looks) @ face.look) < NOTHING_NEW:
            self._looks.append(face.look)
        self.last = face
