"""Recognise the same footage, or the same row of features, by its content.

A recording's signature is a structured array of one of three kinds. One side of a comparison has whole signatures.
The other needs only their summaries, which are short texts that a checkpoint can keep.
"""

import base64
from collections.abc import Iterator, Sequence

import numpy as np

from zoo_data.splits.copies import rows, stills, videos
from zoo_data.store.crops import Crops
from zoo_data.system.cache import cached_array

SIGNATURE_VERSION = 2  # raise it with any change that alters signatures. Older summaries are then passed over.
KINDS = {f"{name}{SIGNATURE_VERSION}": kind for name, kind in {"video": videos, "still": stills, "row": rows}.items()}


def footage_signature(crops: Crops) -> np.ndarray:
    """Footage that is too short or too still to be known by its movement is known by one picture."""

    def compute() -> np.ndarray:
        moving = videos.signature(crops)
        return moving if len(videos.summary(moving)) >= videos.FEWEST_MOMENTS else stills.signature(crops)

    return cached_array("signatures", (crops.path.name, SIGNATURE_VERSION), compute)


def summary_of(signature: np.ndarray) -> str:
    name, kind = next((name, kind) for name, kind in KINDS.items() if signature.dtype == kind.DTYPE)
    return f"{name}:{base64.b64encode(kind.summary(signature).tobytes()).decode()}"


def is_summary(text: str) -> bool:
    return ":" in text


def read_summary(text: str) -> np.ndarray | None:
    """None for a text of any other kind. A damaged one raises `ValueError`."""
    name, _, content = text.partition(":")
    return np.frombuffer(base64.b64decode(content), KINDS[name].DTYPE) if name in KINDS else None


def find_copies(signatures: Sequence[np.ndarray], summaries: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The places of a signature and a summary with the same content. Of several copies, only some may be named."""
    known = [read_summary(text) for text in summaries]
    for kind in KINDS.values():
        ours, theirs = (
            {place: own for place, own in enumerate(side) if own is not None and len(own) and own.dtype == kind.DTYPE}
            for side in (signatures, known)
        )
        if ours and theirs:
            our_places, their_places = list(ours), list(theirs)
            for our, their in sorted(kind.copies(list(ours.values()), list(theirs.values()))):
                yield our_places[our], their_places[their]
