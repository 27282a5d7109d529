"""The BioVid Heat Pain Database, Part A."""

from pathlib import Path
from typing import Literal

from zoo_data.corpora.layout import ANY_FOLDER, VIDEO, Layout
from zoo_data.corpus import Corpus, Description, Part, Rating, Recording
from zoo_data.scale import Scale
from zoo_data.tables.table import read_table

CLASSES = ("BL1", "PA1", "PA2", "PA3", "PA4")
SAMPLE = rf"(\d{{6}}_[mw]_\d+-(?:{'|'.join(CLASSES)})-\d+)"
OTHER_PARTS = "Part[ _-]?[B-E]"  # Part B names its clips as Part A does

NON_RESPONDERS = {
    "082315_w_60", "082414_m_64", "082909_m_47", "083009_w_42", "083013_w_47", "083109_m_60", "083114_w_55",
    "091914_m_46", "092009_m_54", "092014_m_56", "092509_w_51", "092714_m_64", "100514_w_51", "100914_m_39",
    "101114_w_37", "101209_w_61", "101809_m_59", "101916_m_40", "111313_m_64", "120614_w_61",
}  # fmt: skip
HELD_OUT = {
    "071313_m_41", "072514_m_27", "080309_m_29", "082315_w_60", "083109_m_60", "083114_w_55", "091809_w_43",
    "092813_w_24", "100914_m_39", "101114_w_37", "101309_m_48", "101609_m_36", "101814_m_58", "101908_m_61",
    "102214_w_36", "102309_m_61", "102316_w_50", "112009_w_43", "112016_m_25", "112209_m_51", "112310_m_20",
    "112610_w_60", "112809_w_23", "112909_w_20", "112914_w_51", "120514_w_56",
}  # fmt: skip


def _check_index(layout: Layout, index: Path, videos: dict[str, Path]) -> None:
    """A clip's name gives its label, so the index serves to show what a copy lacks."""
    listed = read_table(index, ["sample_name"]).text("sample_name")
    layout.note_strays(videos, set(listed), f"is not in {index.name}, and is labelled by its name")
    for sample in listed:
        if sample not in videos:
            layout.note(index, f"{sample} has no video")


class BioVid(Corpus):
    """BioVid Part A: 87 people in clips of 5.5 seconds, each labelled with its heat stimulus, 0 to 4.

    Args:
        root: The folder that holds Part A's video folder, at any depth.
        protocol: all keeps the 87 people; responders keeps the 67 whose faces react; holdout keeps all and
            tests on the published 26.
    """

    def __init__(self, root: Path, protocol: Literal["all", "responders", "holdout"] = "all") -> None:
        self.root, self.protocol = root, protocol

    def describe(self) -> Description:
        layout = Layout(self.root, skip=OTHER_PARTS)
        videos = layout.files(ANY_FOLDER, SAMPLE + VIDEO)
        layout.require(videos, "BioVid's PartA/video/<subject>/<subject>-PA1-001.mp4")
        for index in layout.files(ANY_FOLDER, r"samples\.csv").values():
            _check_index(layout, index, videos)

        recordings = []
        for sample, path in sorted(videos.items()):
            subject, stimulus, _ = sample.split("-")
            if self.protocol == "responders" and subject in NON_RESPONDERS:
                continue
            part: Part | None = None
            if self.protocol == "holdout":
                part = "test" if subject in HELD_OUT else "train"
            rating = Rating(float(CLASSES.index(stimulus.upper())), layout.name(path))
            recordings.append(Recording(sample, subject, path, split=part, ratings=(rating,)))
        return Description(
            "BioVid",
            tuple(recordings),
            Scale.between(0, len(CLASSES) - 1),
            "pain (heat stimulus level)",
            unmatched=tuple(layout.unmatched),
        )
