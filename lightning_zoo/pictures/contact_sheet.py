"""Each video's track over time, a row each, to check an import by eye."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

from zoo_data.labels.videos import Video
from zoo_data.system.files import replacing

MOST_RECORDINGS = 10_000
ROWS_PER_SHEET = 50
FACES, SIDE, CAPTION, STRIP = 16, 56, 250, 5
ROW = SIDE + 2 * STRIP + 10
LEGEND = "Crops from start to end. Below them: face (green) or none (red), then the label (darker is higher)."


def write_contact_sheets(videos: Sequence[Video], stem: Path) -> list[Path]:
    videos = videos[:MOST_RECORDINGS]
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 12)
    labels = [_labels(video) for video in videos]
    known = np.concatenate([[], *(own[~np.isnan(own)] for own in labels)])
    span = (known.min(), known.max()) if len(known) else (0, 1)
    paths: list[Path] = []
    for first in range(0, len(videos), ROWS_PER_SHEET):
        rows = range(first, min(first + ROWS_PER_SHEET, len(videos)))
        sheet = Image.new("RGB", (CAPTION + FACES * SIDE + 8, 28 + ROW * len(rows)), "white")
        pen = ImageDraw.Draw(sheet)
        pen.text((CAPTION, 6), LEGEND, "dimgray", font)
        for row in rows:
            video, top = videos[row], 28 + ROW * (row - first)
            facts = f"{len(video.crops):,} frames, {video.times[-1]:.1f} s, {video.crops.has_face.mean():.0%} face"
            pen.text((8, top + 4), f"{video.name[-34:]}\n{video.subject[-34:]}\n{facts}", "black", font)
            sheet.paste(Image.fromarray(_track(video, np.interp(labels[row], span, [215, 0]))), (CAPTION, top))
        paths.append(stem.with_name(f"{stem.name}-{len(paths) + 1}.png"))
        stem.parent.mkdir(parents=True, exist_ok=True)
        with replacing(paths[-1], 0o600) as draft:
            sheet.save(draft, "PNG", compress_level=1)
    return paths


def _labels(video: Video) -> np.ndarray:
    if video.has_frame_labels:
        return video.labels
    labels = video.labels.copy()
    for bag in video.bags:
        labels[bag.frames.start : bag.frames.stop] = bag.label
    return labels


def _track(video: Video, shades: np.ndarray) -> np.ndarray:
    frames, width = len(video.crops), FACES * SIDE
    faces = np.hstack(list(video.crops.read((2 * np.arange(FACES) + 1) * frames // (2 * FACES))))
    # Each column sums up its frames, so that a short gap or peak in a long video still shows.
    starts = np.arange(width) * frames // width
    seen = np.minimum.reduceat(video.crops.has_face, starts)
    coverage = np.where(seen[:, None], [60, 170, 90], [220, 50, 50])
    shade = np.nan_to_num(np.fmin.reduceat(shades, starts), nan=255)[:, None].repeat(3, axis=1)
    strips = np.stack([coverage, shade]).repeat(STRIP, axis=0).astype(np.uint8)
    return np.vstack([np.asarray(Image.fromarray(faces).resize((width, SIDE))), strips])
