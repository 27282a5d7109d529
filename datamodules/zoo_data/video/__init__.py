"""Footage as timed, upright frames: a video file, a folder of frames or one image."""

from zoo_data.video.footage import Overview, Reader, estimate_length, footage_files, read_frames, require_reader
from zoo_data.video.frame import Frame
from zoo_data.video.stills import is_image

__all__ = [
    "Frame",
    "Overview",
    "Reader",
    "estimate_length",
    "footage_files",
    "is_image",
    "read_frames",
    "require_reader",
]
