"""What cropping noticed in a frame."""

from enum import IntFlag


class Flag(IntFlag):
    """The store keeps these in one byte, so their values must stay."""

    NONE = 0
    OTHER_FACE = 1  # only frames that were searched can have it: about one a second
    DAMAGED = 2
    DARK = 4  # judged about once a second too
    HIDDEN = 32  # covered, washed out or blurred; the store sets it, as it takes the whole recording to tell
    CHANGED = 64  # the face was kept, but may be someone else's from this frame on
    # Only in footage where no face was found:
    FACE_FILLS_FRAME = 8
    FACE_TOO_SMALL = 16
