"""A video with the face's box, its level and a moving trace, as H.264 that browsers play."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pandas as pd
from rich.progress import Progress

from zoo_data.scale import Scale
from zoo_data.system.files import replacing
from zoo_data.video import Frame
from zoo_data.video.timeline import frame_rate, stretches

LONG_SIDE = (480, 1280)
PANEL_HEIGHT, MARGIN = 100, 12
SECONDS_SHOWN = 10
CLOCK = Fraction(1, 90_000)
WHITE, GREY, PANEL = (255, 255, 255), (110, 110, 110), (28, 28, 28)
GREEN_TO_RED = np.array([(80, 175, 40), (0, 150, 245), (40, 40, 225)])
Draw = Callable[[np.ndarray, np.ndarray], None]  # on one picture, given how much larger it is than its frame


def write_overlay(
    frames: Iterable[Frame],
    table: pd.DataFrame,
    scale: Scale,
    path: Path,
    bar: Progress,
    drawings: Iterator[Draw] | None = None,
) -> None:
    line = bar.add_task("Drawing the overlay", total=len(table))
    times, predictions = table["time"].to_numpy(), table["prediction"].to_numpy()
    shares = (predictions - scale.low) / (scale.high - scale.low)
    boxes = table[["x", "y", "width", "height"]].to_numpy()
    with (
        replacing(path, 0o600) as draft,
        av.open(str(draft.absolute()), "w", "mp4", {"movflags": "+faststart"}) as file,
    ):
        rate = Fraction(frame_rate(times) or 1).limit_denominator(1001)
        stream = file.add_stream("libx264", rate, {"preset": "veryfast", "crf": "23"})
        encoder = stream.codec_context
        encoder.pix_fmt, encoder.time_base = "yuv420p", CLOCK
        for index, frame in enumerate(bar.track(frames, len(table), task_id=line)):
            shape = np.array(frame.image.shape[1::-1])
            if not index:
                # H.264 in 4:2:0 needs even sides.
                size = (shape * np.clip(shape.max(), *LONG_SIDE) / shape.max() / 2).round().astype(int) * 2
                encoder.width, encoder.height = int(size[0]), int(size[1]) + PANEL_HEIGHT
            picture = cv2.resize(frame.image, size.tolist(), interpolation=cv2.INTER_AREA)
            if drawings:
                next(drawings)(picture, size / shape)
            _draw_face(picture, boxes[index] * np.tile(size / shape, 2), predictions[index], shares[index])
            panel = _panel(times, shares, times[index], scale, encoder.width)
            encoded = av.VideoFrame.from_ndarray(np.vstack([picture, panel], dtype=np.uint8), "bgr24")
            encoded.pts, encoded.time_base = round(times[index] / CLOCK), CLOCK
            file.mux(stream.encode(encoded))
        file.mux(stream.encode())
    bar.remove_task(line)


def _write(picture: np.ndarray, text: str, corner: tuple[int, int], size: float, colour: tuple[int, ...]) -> None:
    cv2.putText(picture, text, corner, cv2.FONT_HERSHEY_SIMPLEX, size, colour, 1, cv2.LINE_AA)


def _draw_face(picture: np.ndarray, box: np.ndarray, prediction: float, share: float) -> None:
    colour: tuple[int, ...]
    text, colour, (left, top) = "no face", GREY, (MARGIN, 0)
    if not np.isnan(prediction):
        left, top, width, height = box.round().astype(int).tolist()
        text, colour = f"{prediction:.1f}", tuple(int(np.interp(share, [0, 0.5, 1], blend)) for blend in GREEN_TO_RED.T)
        cv2.rectangle(picture, (left, top), (left + width, top + height), colour, 2)
    write_label(picture, text, (left, top), 0.7, colour)


def write_label(picture: np.ndarray, text: str, corner: tuple[int, int], size: float, colour: tuple[int, ...]) -> None:
    """White on a box of `colour`, whose lower left corner is given."""
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 1)
    left, bottom = max(corner[0], 0), max(corner[1], height + MARGIN)
    cv2.rectangle(picture, (left - 1, bottom - height - MARGIN), (left + width + MARGIN, bottom), colour, cv2.FILLED)
    _write(picture, text, (left + MARGIN // 2, bottom - MARGIN // 2), size, WHITE)


def _panel(times: np.ndarray, shares: np.ndarray, now: float, scale: Scale, width: int) -> np.ndarray:
    panel = np.full((PANEL_HEIGHT, width, 3), PANEL[0], np.uint8)
    shown = slice(*np.searchsorted(times, [now - SECONDS_SHOWN / 2, now + SECONDS_SHOWN / 2]))
    x = ((times[shown] - now) / SECONDS_SHOWN + 0.5) * width
    y = MARGIN + (1 - shares[shown]) * (PANEL_HEIGHT - 2 * MARGIN)
    points = np.column_stack([x, np.nan_to_num(y)]).round().astype(np.int32)
    runs = [points[run] for run in stretches(np.isfinite(y))]
    cv2.line(panel, (width // 2, 0), (width // 2, PANEL_HEIGHT), GREY)
    cv2.polylines(panel, runs, False, WHITE, 1, cv2.LINE_AA)
    _write(panel, f"{scale.high:g}", (4, MARGIN + 4), 0.4, WHITE)
    _write(panel, f"{scale.low:g}", (4, PANEL_HEIGHT - MARGIN + 4), 0.4, WHITE)
    _write(panel, f"{int(now // 60)}:{int(now % 60):02d}", (width // 2 + 4, MARGIN + 4), 0.4, WHITE)
    return panel
