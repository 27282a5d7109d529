"""The Pain E-motion Faces Database."""

import re
from pathlib import Path

from zoo_data.corpora.layout import ANY_FOLDER, IMAGE, VIDEO, Layout
from zoo_data.corpus import Corpus, Description, Rating, Recording
from zoo_data.errors import InputError
from zoo_data.scale import Scale
from zoo_data.tables.table import is_missing, parse_number, read_table

# A clip is called by its subject and its condition's initial, as in S001A.
CLIP = r"Modified/(S\d{3})/(?=Neutral|Algometer|Laser|Posed)(.)[^/]*"
COLOUR = "/Colou?r[^/]*"
NEUTRAL, POSED = "N", "P"
SPREAD = re.compile(r"\s*[(\u00b1].*")  # as in "4.5 (1.2)"


def _column(layout: Layout, column: str) -> dict[str, Rating]:
    found = layout.require(layout.files(ANY_FOLDER, r"PEMF.*\.(?:xlsx|csv)"), "PEMF_Database.xlsx")
    table = read_table(found[""], ["clip", column])
    ratings = {}
    for index, (clip, cell) in enumerate(zip(table.text("clip"), table.text(column), strict=True)):
        if clip and not is_missing(cell):
            try:
                ratings[clip.upper()] = Rating(parse_number(SPREAD.sub("", cell)), table.where(index))
            except ValueError:
                raise table.error(index, column, "is not a number. Choose another column.") from None
    if not ratings:
        raise InputError(f"{table.path}: the column '{column}' is empty. Choose another.")
    return ratings


class PEMF(Corpus):
    """PEMF: 68 people, each neutral, in pain from pressure, in pain from a laser, and posing pain.

    Args:
        root: The folder that holds Pictures or Clips, at any depth.
        column: A numeric column of PEMF_Database.xlsx to take as each clip's label. Without one, neutral
            clips are 0 and the others 1.
        posed: Whether to keep the clips of posed pain.
    """

    def __init__(self, root: Path, column: str | None = None, posed: bool = True) -> None:
        self.root, self.column, self.posed = root, column, posed

    def labelled_by(self, column: str) -> Corpus:
        return PEMF(self.root, column, self.posed)

    def describe(self) -> Description:
        layout = Layout(self.root)
        found = layout.folders(CLIP + COLOUR, IMAGE) or layout.files(f"{CLIP}(?:{COLOUR})?", f".*{VIDEO}")
        layout.require(found, "PEMF's Pictures/Modified/S001/Neutral/Colour frames/*.jpg")
        clips = {key.replace("/", "").upper(): path for key, path in sorted(found.items())}
        if self.column:
            ratings = _column(layout, self.column)
            layout.note_strays(clips, ratings, f"has no value under '{self.column}'")
            layout.unmatched += [
                f"{rating.origin}: {clip} has no frames" for clip, rating in ratings.items() if clip not in clips
            ]
        else:
            ratings = {
                clip: Rating(float(not clip.endswith(NEUTRAL)), layout.name(path)) for clip, path in clips.items()
            }
        recordings = tuple(
            Recording(clip, f"PEMF-{clip[:-1]}", path, ratings=(ratings[clip],))
            for clip, path in clips.items()
            if clip in ratings and (self.posed or not clip.endswith(POSED))
        )
        return Description(
            "PEMF",
            layout.require(recordings, "clips that have a label"),
            None if self.column else Scale.between(0, 1),
            self.column or "pain (shown or not)",
            unmatched=tuple(layout.unmatched),
        )
