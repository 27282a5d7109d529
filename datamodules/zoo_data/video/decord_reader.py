"""Video files, decoded by decord, for labels whose frames were numbered by it."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from zoo_data.errors import VideoError
from zoo_data.video.container import Clock, Display, frame_rate, open_video
from zoo_data.video.damage import SoundPictures
from zoo_data.video.frame import Frame
from zoo_data.video.integrity import check_structure, damaged


def decode_with_decord(path: Path) -> Iterator[Frame]:
    import decord

    if check_structure(path):
        raise damaged(path, "part of it is overwritten, which only --data.reader pyav can step over")
    with open_video(path) as (container, stream):
        clock = Clock(frame_rate(stream))
        if (first := next(iter(SoundPictures(path, container, stream, frame_rate(stream), False)), None)) is None:
            raise damaged(path, "its first frame cannot be decoded")
        display, turns = Display.of(stream, first), round(first.rotation / 90)

    def render(rgb: np.ndarray) -> np.ndarray:
        # decord passes the padding of narrow rows off as a fourth channel.
        height, width = rgb.shape[:2]
        rgb = rgb.reshape(height, -1)[:, : 3 * width].reshape(height, width, 3)
        # It turns frames but ignores mirroring and the pixels' shape, so go back to the stored picture.
        return display.show(np.ascontiguousarray(np.rot90(rgb, -turns)[..., ::-1]))

    try:
        video = decord.VideoReader(str(path.resolve()))  # absolute, so that it cannot pass for a URL
        for number in range(len(video)):
            rgb = video.next().asnumpy()  # in order: its seeking is unreliable
            yield Frame(clock.time(float(video.get_frame_timestamp(number)[0])), partial(render, rgb))
    except (decord.DECORDError, RuntimeError, StopIteration) as error:
        raise VideoError(f"decord cannot decode {path}. Use --data.reader pyav.") from error
