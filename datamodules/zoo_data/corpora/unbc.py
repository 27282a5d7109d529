"""The UNBC-McMaster Shoulder Pain Expression Archive."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from zoo_data.corpora.labels import SIX_LEVELS, highest, pspi_levels
from zoo_data.corpora.layout import IMAGE, VIDEO, Layout, NumberedFrames, parse
from zoo_data.corpus import Corpus, Description, FrameTable, Rating, Recording
from zoo_data.scale import Scale

SUBJECT = r"(\d{3}-[a-z]{2}\d{3})"
SEQUENCE = r"[a-z]{2}\d{3}t[^/.]*aff"
FRAME_FILE = re.compile(r".*aff(\d+)_(?:facs|aam)\.txt", re.IGNORECASE)

UNITS = (4, 6, 7, 9, 10, 12, 20, 25, 26, 43)
EYES_CLOSED = 43
POINTS = 66
PSPI_SCALE = Scale.between(0, 16)
BLACK_FRAMES = {"095-tv095/tv095t2aeunaff": range(1, 8)}

LABELS = {
    "pspi_levels": ("pain (PSPI level)", SIX_LEVELS),
    "pspi": ("pain (PSPI)", PSPI_SCALE),
    "opr": ("pain (observer's rating)", SIX_LEVELS),
    "vas": ("pain (self-report, visual analogue)", Scale.between(0, 10)),
    "sen": ("pain (self-report, sensory)", Scale.between(0, 15)),
    "aff": ("pain (self-report, affective)", Scale.between(0, 15)),
}


def _pspi(content: bytes) -> np.ndarray:
    score = float(content)
    if not PSPI_SCALE.low <= score <= PSPI_SCALE.high:
        raise ValueError(f"PSPI {score:g} is outside {PSPI_SCALE}")
    return np.array(score)


def _units(content: bytes) -> np.ndarray:
    """Only active units have a row, and closed eyes have no intensity."""
    rows = (line.split() for line in content.splitlines() if line.strip())
    active = {float(unit): float(intensity) for unit, intensity, *_ in rows}
    if EYES_CLOSED in active:
        active[EYES_CLOSED] = 1
    return np.array([active.get(unit, 0) for unit in UNITS], np.float32)


def _points(content: bytes) -> np.ndarray:
    return np.array(content.split(), np.float32).reshape(POINTS, 2)


def _frame_table(
    layout: Layout, frames: NumberedFrames, key: str, folder: Path | None, read: Callable[[bytes], np.ndarray]
) -> FrameTable | None:
    """Read a folder with one file per frame. A damaged file costs its frame only."""
    if folder is None:
        return None
    rows = {}
    for match in filter(None, map(FRAME_FILE.fullmatch, layout.names[folder])):
        path = folder / match.string
        try:
            rows[int(match[1])] = read(path.read_bytes())
        except (OSError, ValueError) as error:
            layout.note(path, f"cannot be read ({error})")
    if not rows:
        return None
    numbers = np.array(sorted(rows))
    values = np.stack([rows[number] for number in numbers])
    values[np.isin(numbers, BLACK_FRAMES.get(key, ()))] = np.nan
    return frames.table(values, numbers, folder)


class UNBC(Corpus):
    """UNBC-McMaster Shoulder Pain: 200 sequences of 25 patients, coded frame by frame.

    Args:
        root: The folder that holds Images and Frame_Labels or Sequence_Labels, at any depth.
        label: PSPI per frame, in six levels (0, 1, 2, 3, 4-5, 6 and up) or raw; or one rating per sequence,
            by an observer (opr) or by the patient (vas, sen, aff).
        fps: The frame rate, which the image folders do not record.
    """

    def __init__(
        self,
        root: Path,
        label: Literal["pspi_levels", "pspi", "opr", "vas", "sen", "aff"] = "pspi_levels",
        fps: float = 25.0,
    ) -> None:
        self.root, self.label, self.fps = root, label, fps

    def describe(self) -> Description:
        layout = Layout(self.root)

        def per_frame(part: str, holding: str) -> dict[str, Path]:
            return layout.folders(f"{part}/{SUBJECT}/({SEQUENCE})", holding)

        images = per_frame("Images", IMAGE)
        footage = layout.require(
            images or layout.files(f"WarpedVideos/{SUBJECT}(?:/{SEQUENCE})?", f"({SEQUENCE}){VIDEO}"),
            "UNBC's Images/<subject>/<sequence>/*.png",
        )
        by_frame = self.label.startswith("pspi")
        if by_frame:
            labels = per_frame("PSPI", r"_facs\.txt")
            expected = "Frame_Labels/PSPI/<subject>/<sequence>/*_facs.txt (label opr and vas need none)"
        else:
            labels = layout.files(f"{self.label.replace('opr', 'op[ri]')}/{SUBJECT}", rf"({SEQUENCE})\.txt")
            expected = f"Sequence_Labels/{self.label.upper()}/<subject>/<sequence>.txt"
        keys = layout.pair(footage, layout.require(labels, expected))
        facs, landmarks = per_frame("FACS", r"_facs\.txt"), per_frame("AAM_landmarks", r"_aam\.txt")
        layout.note_strays(facs, footage, "has no video or frames")
        layout.note_strays(landmarks, footage, "has no video or frames")
        if not images:
            landmarks = {}  # they lie in the camera's frames, not in the warped ones

        recordings = []
        for key in keys:
            frames = NumberedFrames(layout, footage[key], self.fps)
            if key in BLACK_FRAMES:
                layout.note(footage[key], "frames 1-7 are black, so their labels are left out")
            if by_frame:
                pspi = _frame_table(layout, frames, key, labels[key], _pspi)
                if pspi and self.label == "pspi_levels":
                    pspi = replace(pspi, values=pspi_levels(pspi.values))
                ratings = highest(pspi) if pspi else ()
            else:
                rating = parse(labels[key], lambda path: float(path.read_bytes()), "one number")
                pspi, ratings = None, (Rating(rating, layout.name(labels[key])),)
            recordings.append(
                Recording(
                    name=key,
                    subject=key.split("/")[0],
                    footage=footage[key],
                    face="largest" if images else "cropped",
                    ratings=ratings,
                    frame_labels=pspi,
                    action_units=_frame_table(layout, frames, key, facs.get(key), _units),
                    landmarks=_frame_table(layout, frames, key, landmarks.get(key), _points),
                    fps=frames.fps,
                    timestamps=frames.timestamps,
                )
            )
        measures, scale = LABELS[self.label]
        return Description("UNBC", tuple(recordings), scale, measures, UNITS if facs else (), tuple(layout.unmatched))
