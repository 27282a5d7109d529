"""Decode round local damage: leave out the pictures that it spoils, and work out when they were."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.frame import PictureType

from zoo_data.video.integrity import damaged

# These may be joined or entered anywhere, so a broken packet just before a key frame proves nothing.
BROADCAST_FORMATS = {"mpegts", "mpeg", "mpegvideo", "h264", "hevc"}
# These hand over every packet, sound or not, as long as their structure is whole.
COMPLETE_FORMATS = {"mov", "avi", "matroska"}
LONGEST_LOSS_SECONDS = 3600  # a longer one is a spoilt timestamp
MOST_B_FRAMES = 16


class SoundPictures:
    """A stream's unspoilt pictures. Damage spoils all that follows it, up to the next key frame.

    `holes` says that the file's structure is broken somewhere, so that packets may be missing without notice.
    """

    def __init__(self, path: Path, container: InputContainer, stream: av.VideoStream, fps: float, holes: bool) -> None:
        self.path, self.container, self.stream, self.fps, self.holes = path, container, stream, fps, holes
        self.format = container.format.name.split(",")[0]
        self.complete = self.format in COMPLETE_FORMATS and not holes
        self.stamps: list[float] = []  # of the packets that have given no picture yet
        self.tick, self.packets = stream.time_base, 0
        self.suspect = False  # a packet was broken, or recordings were joined
        self.damaged_at: int | None = None  # how many packets had been read when the last damage began

    def seconds(self, piece: av.Packet | av.VideoFrame) -> float | None:
        # AVI stores no presentation times, and FFmpeg's guesses are out of order with B-frames.
        ticks = piece.dts if self.format == "avi" else piece.pts
        return None if ticks is None or not self.tick else ticks * self.tick.numerator / self.tick.denominator

    def __iter__(self) -> Iterator[av.VideoFrame | None]:
        """None stands where pictures may be missing."""
        held: list[av.VideoFrame] = []  # B-frames wait for the later picture that they are made from
        spoilt, recovered, last = False, False, None
        for picture in self._decoded():
            if picture is None:
                yield from held
                held, recovered = [], False
                yield None
                continue
            stamp = self.seconds(picture)
            skips = stamp is not None and last is not None and self._skips(last, stamp, picture)
            last = stamp
            if skips or picture.is_corrupt:
                if not spoilt:
                    self.damaged_at = self.packets
                # The picture before a hole may reach into it.
                yield from [] if skips else [one for one in held if one.pict_type != PictureType.B]
                held, spoilt, recovered = [], True, False
                yield None
            if spoilt := spoilt and (picture.is_corrupt or not picture.key_frame):
                continue
            if picture.pict_type != PictureType.B or len(held) > MOST_B_FRAMES:
                yield from held
                held = []
            held.append(picture)
            recovered |= bool(picture.key_frame)
        yield from held
        # After a hole, all but broadcast demuxers may give up without a word.
        if self.holes and (self.damaged_at is None or (not recovered and self.format not in BROADCAST_FORMATS)):
            raise damaged(self.path, "part of it is overwritten, and the frames there cannot be counted")
        if not self.complete and self.damaged_at == self.packets:
            raise damaged(self.path, "its last frames are broken")

    def _skips(self, last: float, stamp: float, picture: av.VideoFrame) -> bool:
        """Whether frames are missing between two pictures. In a sound file, a pause is only a variable rate."""
        if stamp - last < 1.5 / self.fps:
            return False
        undecoded = any(last < other < stamp for other in self.stamps)
        return self.holes or (self.suspect and (undecoded or not picture.key_frame))

    def _decoded(self) -> Iterator[av.VideoFrame | None]:
        decoder, broadcast = self.stream.codec_context, self.format in BROADCAST_FORMATS
        begun = keyed = waiting = False
        for packet, following in pairwise(chain(self._packets(), [None])):
            assert packet is not None
            self.packets += 1
            keyed |= packet.is_keyframe
            self.suspect |= packet.is_corrupt
            if keyed and not packet.is_discard and (stamp := self.seconds(packet)) is not None:
                self.stamps.append(stamp)
            if waiting := waiting and not packet.is_keyframe:
                continue
            if packet.is_corrupt and keyed and not (broadcast and (following is None or following.is_keyframe)):
                with suppress(av.FFmpegError):
                    for picture in decoder.decode(None):  # made from sound packets, but perhaps not in a row
                        yield from (None, picture)
            else:
                try:
                    for picture in self.stream.decode(packet):
                        begun = True
                        yield picture
                    continue
                except av.FFmpegError:
                    if not begun and (broadcast or not keyed):
                        continue  # the recording begins between key frames
            decoder.flush_buffers()
            waiting, self.damaged_at = True, self.packets
            yield None
        try:
            yield from decoder.decode(None)
        except av.FFmpegError:
            self.damaged_at = self.packets
            yield None

    def _packets(self) -> Iterator[av.Packet]:
        # AVI's demuxer steps over damage without a word, which shifts all later times. Its index lists every packet.
        listed, count = len(self.stream.index_entries) if self.format == "avi" else 0, 0
        # An empty packet stands for a repeated frame, but would tell the decoder that the stream is over.
        for packet in self.container.demux(self.stream):
            if packet.size:
                count += 1
                yield packet
        if count < listed:
            raise damaged(self.path, f"it holds {count} of its {listed} frames")

    def missing(self, after: float | None, before: float | None, step: float) -> list[float]:
        """The stamps of the frames between two pictures. None is that end of the stream."""
        low, high = -np.inf if after is None else after + step / 4, np.inf if before is None else before - step / 4
        stamps = sorted({stamp for stamp in self.stamps if low < stamp < high})
        # Matroska keeps its timestamps among the pictures, where damage reaches them.
        if self.complete and not (self.format == "matroska" and abs(step * self.fps - 1) < 0.01):
            return stamps
        # Packets may be lost too, so the frames are taken to have come at their usual rate.
        ends = [stamp for stamp in (after, *stamps, before) if stamp is not None]
        if not ends:
            return []
        if ends[-1] - ends[0] > LONGEST_LOSS_SECONDS:
            raise damaged(self.path, "its timestamps are broken")
        even = np.linspace(ends[0], ends[-1], max(round((ends[-1] - ends[0]) / step), 0) + 1).tolist()
        return [stamp for stamp in even if low < stamp < high]

    def forget(self, until: float) -> None:
        self.stamps = [stamp for stamp in self.stamps if stamp > until]
