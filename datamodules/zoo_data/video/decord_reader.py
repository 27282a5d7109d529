"""Video files, decoded by decord, for labels whose frames were numbered by it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2

from zoo_data.errors import VideoError
from zoo_data.video.container import Clock, Display, frame_rate, open_video
from zoo_data.video.frame import Frame
from zoo_data.video.integrity import check_structure


def decode_with_decord(path: Path) -> Iterator[Frame]:
    import decord

    check_structure(path)
    with open_video(path) as (container, stream):
        clock = Clock(frame_rate(stream))
        first = next(container.decode(stream), None)
        display = first and Display.of(stream, first)
    try:
        with path.open("rb") as file:
            video = decord.VideoReader(file)
        for number in range(len(video)):
            image = cv2.cvtColor(
                video.next().asnumpy(), cv2.COLOR_RGB2BGR
            )  # in order: its seeking is unreliable
            yield Frame(clock.time(float(video.get_frame_timestamp(number)[0])), partial(display.show, image))
    except (decord.DECORDError, RuntimeError, StopIteration) as error:
        raise VideoError(f"decord cannot decode {path}. Use --data.reader pyav.") from error
