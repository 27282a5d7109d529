"""Decide whose face to follow, from a first and sparse pass over the footage."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from statistics import median

from zoo_data.errors import InputError
from zoo_data.faces.detection import Detector, Face, faces_anywhere, overlap
from zoo_data.faces.person import SAME_AFTER_GAP, SAME_IN_NEXT_FRAME, Person
from zoo_data.video import Frame


def check_face_choice(text: str) -> str:
    return "".join(text.lower().split())


def choose(frames, face, detector):
    for frame in frames:
        if faces := faces_anywhere(detector, frame.image, max(frame.image.shape) / 50):
            return Person(max(faces, key=lambda f: f.size))
