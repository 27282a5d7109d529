"""A video is known by how the face moves, moment by moment. Its looks alone would match any video of the scene."""

import numpy as np

from zoo_data.faces.geometry import pose_of, to_complex
from zoo_data.splits.copies.hashes import FLAT, SIDE, agreement, hashed, looks, similar, small_grey, spectra
from zoo_data.store.crops import Crops

BITS = 128  # the signs of the coarsest coefficients of a change, too few to show a face
DTYPE = np.dtype([("time", "<f4"), ("strength", "<f2"), ("hash", "<u8", BITS // 64), ("looks", "<u8", BITS // 128)])
STEP_SECONDS = 1 / 3  # a moment is the change from a frame to the one this much later
FROZEN = 0.01  # a change, as a share of the face's contrast, that compression alone can make
KEPT_SECONDS = STEP_SECONDS / 2  # between the moments of a summary
FEWEST_MOMENTS, ENOUGH_MOMENTS, MOST_MOMENTS = 5, 16, 24  # of a summary, that one comparison takes
SLACK_SECONDS = 0.1
WORTH_A_LOOK = 0.45  # the agreement of one moment with its neighbours
SAME_LOOKS = 0.45  # copies mostly agree by 0.7, and other people, who may act out the same script, by 0.3
MOVEMENTS = 6  # that are compared
LEAST_EVIDENCE = 3.1  # other videos of one scene reach 3.0, and most copies 4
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
    moments["time"], moments["hash"] = crops.times[starts] - crops.times[0], hashed(after > before)
    moments["strength"], moments["looks"] = np.linalg.norm(after - before, axis=1), looks(before)
    return moments[moments["strength"] > FROZEN]


def summary(moments: np.ndarray) -> np.ndarray:
    steps = np.floor(moments["time"] / KEPT_SECONDS + 0.01)  # a frame on the boundary belongs to the later step
    return moments[np.unique(steps, return_index=True)[1]]


def copies(signatures: list[np.ndarray], summaries: list[np.ndarray]) -> set[tuple[int, int]]:
    found, tried = set[tuple[int, int]](), set[tuple[int, int]]()
    hashes, known = ([_with_neighbours(own) for own in side] for side in (signatures, summaries))
    for our, our_moment, their, their_moment in similar(hashes, known, WORTH_A_LOOK):
        step = our, int(signatures[our]["time"][our_moment] / STEP_SECONDS)
        if (our, their) not in found and step not in tried:  # one try for each step keeps the time linear
            tried.add(step)
            if _in_step(signatures[our], our_moment, summaries[their], their_moment):
                found.add((our, their))
    return found


def _with_neighbours(moments: np.ndarray) -> np.ndarray:
    """Each hash with those a step before and after it. In a large corpus, one moment alone has many likenesses."""
    times = moments["time"]
    return np.hstack([moments["hash"][_nearest(times, times + step * STEP_SECONDS)] for step in (-1, 0, 1)])


def _in_step(ours: np.ndarray, our_moment: int, theirs: np.ndarray, their_moment: int) -> bool:
    """Whether two videos that are alike at one moment are so round it too. Any two blinks are alike."""
    first = max(min(their_moment - MOST_MOMENTS // 2, len(theirs) - MOST_MOMENTS), 0)
    wanted = theirs[first : first + MOST_MOMENTS]
    times = wanted["time"] - theirs["time"][their_moment] + ours["time"][our_moment]
    found = ours[_nearest(ours["time"], times)]
    apart = np.abs(found["time"] - times)
    our_steps = (ours["time"][-1] - ours["time"][0]) / KEPT_SECONDS
    overlap, shared = (apart < SLACK_SECONDS).sum(), apart < SLACK_SECONDS / 2
    if overlap < 2 / 3 * min(len(wanted), len(ours), our_steps) or shared.sum() < FEWEST_MOMENTS:
        return False
    found, wanted = found[shared], wanted[shared]
    return (
        agreement(found["looks"], wanted["looks"]).mean() >= SAME_LOOKS and _evidence(found, wanted) >= LEAST_EVIDENCE
    )


def _evidence(ours: np.ndarray, theirs: np.ndarray) -> float:
    """Fisher's z of how well the main movements (principal components) of theirs run the same course in ours.

    Each counts equally, since two videos may share a nod or a blink, but not all. Compression's noise lies elsewhere.
    """
    our_changes, their_changes = _changes(ours), _changes(theirs)
    movements = np.linalg.svd(their_changes, full_matrices=False)[2][:MOVEMENTS].T
    a, b = our_changes @ movements, their_changes @ movements
    alike = np.mean(2 * (a * b).sum(axis=0) / ((a * a + b * b).sum(axis=0) + 1e-6))
    return float(np.arctanh(alike) * min(len(ours), ENOUGH_MOMENTS) ** 0.5)


def _changes(moments: np.ndarray) -> np.ndarray:
    """A weak change counts less, since more of it is noise."""
    signs = np.unpackbits(moments["hash"].copy().view(np.uint8), axis=1) - 0.5
    return signs * np.sqrt(moments["strength"], dtype=float)[:, None]


def _nearest(times: np.ndarray, asked: np.ndarray) -> np.ndarray:
    after = np.searchsorted(times, asked).clip(max=len(times) - 1)
    before = (after - 1).clip(min=0)
    return np.where(asked - times[before] < times[after] - asked, before, after)
