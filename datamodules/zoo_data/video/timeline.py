"""A recording's frames on the steady clock that a model knows."""

import numpy as np

# Frames this close to the model's rate (24 for 25, 29.97 for 30) are taken one for one.
RATE_TOLERANCE = 0.1
LONGEST_HOLD_SECONDS = 1.0


def frame_rate(times: np.ndarray) -> float | None:
    gaps = np.diff(times)
    if not len(gaps):
        return None
    # Containers round times to milliseconds, so average the ordinary gaps in place of picking one.
    middle = np.quantile(gaps, 0.5, method="lower")
    return float(1 / gaps[np.abs(gaps / middle - 1) < 0.25].mean())


def stretches(marks: np.ndarray) -> list[slice]:
    """Each unbroken run of marks."""
    return np.ma.clump_masked(np.ma.masked_array(marks, marks))


class Timeline:
    """Models see ticks at a fixed rate. A slower video repeats frames, and a faster one skips some."""

    def __init__(self, times: np.ndarray, has_face: np.ndarray, fps: float) -> None:
        gaps = np.minimum(np.diff(times), LONGEST_HOLD_SECONDS) * fps
        gaps[np.abs(gaps - 1) <= RATE_TOLERANCE] = 1
        self._position = np.concatenate([[0], np.cumsum(gaps)]).round(6)
        self._tick = np.floor(self._position + 0.5).astype(int)
        self._frame_has_face = has_face

        ticks = np.arange(self._tick[-1] + 1)
        self.shown = np.rint(np.interp(ticks, self._position, np.arange(len(times)))).astype(int)
        # Every frame with a face needs a score, so a tick shows a face if any of its frames has one.
        passed_over = np.flatnonzero(has_face & ~has_face[self.shown[self._tick]])
        self.shown[self._tick[passed_over]] = passed_over
        self.has_face: np.ndarray = has_face[self.shown]

    def __len__(self) -> int:
        return len(self.shown)

    def shows_face(self, ticks: range) -> bool:
        return bool(self.has_face[ticks.start : ticks.stop].any())

    def ticks_of(self, frames: range) -> range:
        return range(self._tick[frames[0]], self._tick[frames[-1]] + 1)

    def frames_of(self, ticks: range) -> range:
        first, stop = np.searchsorted(self._tick, [ticks.start, ticks.stop])
        return range(min(first, self.shown[ticks[0]]), max(stop, self.shown[ticks[-1]] + 1))

    def per_frame(self, per_tick: np.ndarray) -> np.ndarray:
        """One value for each real frame, NaN where it has no face."""
        if not self.has_face.any():
            return np.full(len(self._position), np.nan)
        values = np.interp(self._position, np.flatnonzero(self.has_face), per_tick[self.has_face])
        return np.where(self._frame_has_face, values, np.nan)
