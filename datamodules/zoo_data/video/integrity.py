"""Tell a cut or damaged file from the sizes that its container declares.

FFmpeg ends such a file early, or skips the damage, without an error. Counting frames or seconds cannot
tell: healthy trims, edit lists, variable rates and long sound tracks all disagree with their headers.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO

from zoo_data.errors import VideoError

HEADER_BYTES, LONGEST_TRAILER = 24, 1024
TS_SYNC = b"G"
EBML, SEGMENT, CLUSTER = 0x1A45DFA3, 0x18538067, 0x1F43B675
MATROSKA_PIECES = {
    *(EBML, 0xEC, 0xBF),  # the header, padding and checksums
    *(0x114D9B74, 0x1549A966, 0x1654AE6B, 0x1C53BB6B, 0x1941A469, 0x1043A770, 0x1254C367),  # in a segment
    *(0xE7, 0x5854, 0xA7, 0xAB, 0xA3, 0xA0, 0xAF),  # in a cluster
}
ASF_HEADER, ASF_DATA = bytes.fromhex("3026b275"), bytes.fromhex("3626b275")

# Reads the header of a piece of the file. Returns the length that the piece claims and the distance to the
# next header, or None where nothing more can be known.
Piece = Callable[[bytes], tuple[int, int] | None]


def damaged(path: Path, evidence: str) -> VideoError:
    return VideoError(
        f"{path} is truncated or corrupt: {evidence}. Copy it again, or re-encode it with ffmpeg to keep "
        "what still plays."
    )


def check_structure(path: Path) -> bool:
    """Refuses a file that is cut short. True if it is whole in length, but overwritten somewhere."""
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            start = file.read(1024)
            piece = _layout(start)
            return _walk(path, file, size, piece) if piece else _scan_transport_stream(path, file, start)
    except OSError as error:
        raise VideoError(f"{path} cannot be read ({error.strerror}). Check its permissions.") from error


def _walk(path: Path, file: BinaryIO, size: int, piece: Piece) -> bool:
    position, declared, end = 0, 0, size
    in_pieces = piece is _flv  # such a file declares no length, so much left over is a sign of a hole
    while position < end:
        file.seek(position)
        header = file.read(HEADER_BYTES).ljust(HEADER_BYTES, b"\0")
        if (lengths := piece(header)) is None:
            return position < declared or (in_pieces and end - position > LONGEST_TRAILER)
        in_pieces |= header[4:8] == b"moof"
        declared = max(declared, position + lengths[0])
        if declared > size:
            raise damaged(path, f"it has {size:,} bytes where at least {declared:,} are declared")
        if header.startswith(SEGMENT.to_bytes(4)) and lengths[0]:
            end = declared  # what follows is not part of the film
        position += lengths[1]
    return False


def _scan_transport_stream(path: Path, file: BinaryIO, start: bytes) -> bool:
    """MPEG-TS declares no sizes, but its packets have one length and all begin with the same byte."""
    for length, offset in ((188, 0), (192, 4)):
        if start[offset::length][:5] == TS_SYNC * 5:
            file.seek(0)
            marks = b"".join(block[offset::length] for block in iter(partial(file.read, length << 12), b""))
            if marks.rstrip(b"\0").strip(TS_SYNC):
                return True
            if marks.endswith(TS_SYNC) and file.tell() % length:
                raise damaged(path, "it ends inside a packet")
    return False


def _layout(start: bytes) -> Piece | None:
    if start[4:8] in (b"ftyp", b"moov", b"mdat", b"wide", b"free"):
        return _mp4
    magic = {EBML.to_bytes(4): _matroska, b"RIFF": _avi, b"FLV\x01": _flv, ASF_HEADER: _asf}
    return magic.get(start[:4])


def _mp4(header: bytes) -> tuple[int, int] | None:
    length = int.from_bytes(header[:4])
    if length == 1:
        length = int.from_bytes(header[8:16])
    # Cameras append data of their own, so only the boxes that hold the film must be whole.
    needed = header[4:8] in (b"moov", b"moof", b"mdat")
    return (length * needed, length) if length >= 8 else None


def _matroska(header: bytes) -> tuple[int, int] | None:
    name_width = 9 - header[0].bit_length()
    size_width = 9 - header[name_width].bit_length()
    name, start = int.from_bytes(header[:name_width]), name_width + size_width
    if name_width > 4 or size_width > 8:
        return None
    unknown = (1 << 7 * size_width) - 1  # what a live recording writes
    size = int.from_bytes(header[name_width:start]) & unknown
    if name in (SEGMENT, CLUSTER):
        return (0 if size == unknown else start + size), start
    return (start + size, start + size) if name in MATROSKA_PIECES else None


def _avi(header: bytes) -> tuple[int, int] | None:
    size = int.from_bytes(header[4:8], "little")
    if header[:4] != b"RIFF" or size == 0xFFFFFFFF:  # written to a pipe
        return None
    return 8 + size, 8 + size + size % 2


def _flv(header: bytes) -> tuple[int, int] | None:
    if header[:3] == b"FLV":
        return 0, int.from_bytes(header[5:9]) + 4
    length = 11 + int.from_bytes(header[1:4])
    return (length, length + 4) if header[0] in (8, 9, 18) else None  # sound, video, script


def _asf(header: bytes) -> tuple[int, int] | None:
    length = int.from_bytes(header[16:24], "little")
    return (length, length) if header[:4] in (ASF_HEADER, ASF_DATA) and length >= 24 else None
