"""A video is known by how the face moves, moment by moment. Its looks alone would match any take of the scene."""

import numpy as np

from zoo_data.copies.hashes import FLAT, SIDE, agreement, hashed, similar, small_grey, spectra
from zoo_data.faces.geometry import pose_of, to_complex
from zoo_data.store import Crops

BITS = 128
DTYPE = np.dtype([("time", "<f4"), ("strength", "<f2"), ("hash", "<u8", BITS // 64)])
STEP_SECONDS = 1 / 3  # a moment is the change from a frame to the one this much later
FROZEN = 0.01  # a change, as a share of the face's contrast, that compression alone can make
FEWEST_MOMENTS, ENOUGH_MOMENTS, MOST_MOMENTS = 3, 7, 24  # of a summary, that one comparison takes
SLACK_SECONDS = 0.1
WORTH_A_LOOK = 0.45  # the agreement of one moment
LEAST_AGREEMENT = 0.35  # over the moments round it. Takes of one scene reach 0.28, and most copies 0.5.
FRAMES_AT_ONCE = 256


def signature(crops: Crops) -> np.ndarray:
    """A moment for each frame at which the face moves."""
    times, frames = crops.times, np.arange(len(crops))
    later = np.maximum(_nearest(times, times + STEP_SECONDS), frames + 1).clip(max=len(crops) - 1)
    starts = frames[crops.has_face & crops.has_face[later] & (times[later] - times > STEP_SECONDS - SLACK_SECONDS / 2)]
    batches = (starts[at : at + FRAMES_AT_ONCE] for at in range(0, len(starts), FRAMES_AT_ONCE))
    return np.concatenate([np.empty(0, DTYPE), *(_moments(crops, own, later[own]) for own in batches)])


def _moments(crops: Crops, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    frames = np.union1d(starts, ends)
    pictures = dict(zip(frames, map(small_grey, crops.read(frames)), strict=True))
    poses = {frame: pose_of(to_complex(crops.landmarks[frame])).from_pixels(SIDE) for frame in frames}
    # The later face is seen through the earlier crop's window, so that the head's movement counts too.
    moved = [poses[b].inverse().after(poses[a]).sample(pictures[b], SIDE) for a, b in zip(starts, ends, strict=True)]
    before, after = (spectra(np.array(own), BITS) for own in ([pictures[frame] for frame in starts], moved))
    before, after = (own / np.linalg.norm(own, axis=1, keepdims=True).clip(min=FLAT) for own in (before, after))
    moments = np.empty(len(starts), DTYPE)
    moments["time"], moments["hash"] = crops.times[starts] - crops.times[0], hashed(after - before)
    moments["strength"] = np.linalg.norm(after - before, axis=1)
    return moments[moments["strength"] > FROZEN]


def summary(moments: np.ndarray) -> np.ndarray:
    """The strongest moment of each step."""
    steps = np.floor(moments["time"] / STEP_SECONDS + 0.01)  # a frame on the boundary belongs to the later step
    order = np.lexsort([-moments["strength"], steps])
    return moments[order[np.unique(steps[order], return_index=True)[1]]]


def copies(signatures: list[np.ndarray], summaries: list[np.ndarray]) -> set[tuple[int, int]]:
    found = set[tuple[int, int]]()
    hashes, known = ([own["hash"] for own in side] for side in (signatures, summaries))
    for our, our_moment, their, their_moment in similar(hashes, known, WORTH_A_LOOK):
        if (our, their) not in found and _in_step(signatures[our], our_moment, summaries[their], their_moment):
            found.add((our, their))
    return found


def _in_step(ours: np.ndarray, our_moment: int, theirs: np.ndarray, their_moment: int) -> bool:
    """Whether two videos that are alike at one moment are so round it too. Any two blinks are alike."""
    first = max(min(their_moment - MOST_MOMENTS // 2, len(theirs) - MOST_MOMENTS), 0)
    wanted = theirs[first : first + MOST_MOMENTS]
    times = wanted["time"] - theirs["time"][their_moment] + ours["time"][our_moment]
    found = ours[_nearest(ours["time"], times)]
    shared = np.abs(found["time"] - times) < SLACK_SECONDS
    our_steps = (ours["time"][-1] - ours["time"][0]) / STEP_SECONDS
    if shared.sum() < max(FEWEST_MOMENTS, 2 / 3 * min(len(wanted), our_steps)):
        return False
    found, wanted = found[shared], wanted[shared]
    strengths = np.sort([found["strength"], wanted["strength"]], axis=0).astype(float)
    alike = np.mean(agreement(found["hash"], wanted["hash"]) * strengths[0] / strengths[1])
    return bool(alike >= LEAST_AGREEMENT * max(1, ENOUGH_MOMENTS / len(found)) ** 0.5)  # a few agree more by chance


def _nearest(times: np.ndarray, asked: np.ndarray) -> np.ndarray:
    after = np.searchsorted(times, asked).clip(max=len(times) - 1)
    before = (after - 1).clip(min=0)
    return np.where(asked - times[before] < times[after] - asked, before, after)
