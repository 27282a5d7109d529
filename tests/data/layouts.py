"""Tiny trees in the layouts of the real data sets, with their oddities. All labels are invented.

Each function fills `folder`, and takes its pixels from `draw(person, frame)`: a BGR uint8 image of one
fixed, even size. Both numbers count from 0; people stay below `PEOPLE` and frames below `FRAMES`.
"""

from collections.abc import Callable, Iterable
from pathlib import Path

import av
import cv2
import numpy as np
import openpyxl

Draw = Callable[[int, int], np.ndarray]

PEOPLE = 5
FRAMES = 10
RISE = (0, 0, 0, 1, 2, 3, 4, 5, 2, 0)
PSPI = (0, 0, 1, 2, 3, 4, 5, 6, 15, 0)


def write(path: Path, lines: Iterable[str], end: str = "\n") -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("".join(line + end for line in lines).encode())


def write_image(path: Path, image: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())


def write_video(path: Path, images: list[np.ndarray], fps: int = 25) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", rate=fps)
        encoder = stream.codec_context
        encoder.height, encoder.width = images[0].shape[:2]
        encoder.bit_rate, encoder.thread_count = 4_000_000, 1
        for image in images:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode())


def clip(draw: Draw, person: int, length: int = FRAMES) -> list[np.ndarray]:
    return [draw(person, frame % FRAMES) for frame in range(length)]


def litter(folder: Path) -> None:
    """What archivers and file managers leave behind, here beside the first file of each kind."""
    files = sorted(filter(Path.is_file, folder.rglob("*")), reverse=True)
    for path in {path.suffix: path for path in files}.values():
        for junk in (f"._{path.name}", ".DS_Store", "Thumbs.db"):
            write(path.with_name(junk), ["junk"])
        write(folder / "__MACOSX" / path.relative_to(folder), ["junk"])


def matlab(*numbers: float) -> str:
    return "".join(f"   {number:.7e}" for number in numbers)


UNBC_SEQUENCES = (
    "042-ll042/ll042t1aaaff",
    "042-ll042/ll042t2aeunaff",
    "043-jh043/jh043t1afaff",  # lacks the image of frame 4
    "047-jl047/jl047t1aiaff",
    "095-tv095/tv095t2aeunaff",  # starts with seven black frames
    "101-mg101/mg101t1aaunaff",  # no pain
)


def unbc(folder: Path, draw: Draw) -> None:
    for index, key in enumerate(UNBC_SEQUENCES):
        person, sequence = max(index - 1, 0), key.split("/")[1]
        for frame, image in enumerate(clip(draw, person)):
            stem = f"{key}/{sequence}{frame + 1:03}"
            pspi = 0 if "mg101" in key else PSPI[frame]
            if "tv095" in key and frame < 7:
                image = np.zeros_like(image)
            if not stem.endswith("jh043t1afaff004"):
                write_image(folder / f"Images/Images/{stem}.png", image)
            active = [(4, min(pspi, 5))] * (pspi > 0) + [(43, 0), (50, 0)] * (pspi > 5)
            labels = folder / "Frame_Labels/Frame_Labels"
            write(labels / f"PSPI/{stem}_facs.txt", [matlab(pspi)], "\r\n")
            write(labels / f"FACS/{stem}_facs.txt", [matlab(*unit, 0, 0) for unit in active], "\r\n")
            points = np.linspace(0.25, 0.75, 66)[:, None] * image.shape[1::-1] + (frame / 10, 0)
            write(folder / f"AAM_landmarks/{stem}_aam.txt", [matlab(*point) for point in points])
        for kind, step in {"OPR": 1, "VAS": 2, "SEN": 3, "AFF": 3}.items():
            write(folder / f"Sequence_Labels/{kind}/{key}.txt", [matlab(step * (5 - index))])
    litter(folder)


RECOLA_ROWS = 66  # the paper's delay of two seconds leaves 16
RECOLA_TIMES = np.arange(RECOLA_ROWS) * 0.04
RECOLA_VALENCE = np.array([0.0] * 54 + [-0.2] * 4 + [0.0, 0.5, 0.0, 0.0] + [0.711746] * 4)


def recola_raters(path: Path, ratings: np.ndarray) -> None:
    offsets = (-0.1, 0.1, -0.001, 0, 0.05, -0.05)
    rows = [
        ";".join(f"{value:.2f}" for value in (time, *(rating + offset for offset in offsets)))
        for time, rating in zip(RECOLA_TIMES, ratings, strict=True)
    ]
    write(path, ["time;FM1 ;FM2 ;FM3 ;FF1 ;FF2 ;FF3", *rows])


def recola(folder: Path, draw: Draw) -> None:
    """The AVEC release."""
    header = [
        *("@relation GOLDSTANDARD", "", "@attribute Instance_name string", "@attribute frameTime numeric"),
        *("@attribute GoldStandard numeric", "", "", "@data", ""),
    ]
    for person, name in enumerate(("train_1", "train_4", "train_6", "dev_1", "dev_8")):
        write_video(folder / f"recordings_video/recordings_video/{name}.mp4", clip(draw, person, RECOLA_ROWS - 2))
        for dimension, ratings in {"valence": RECOLA_VALENCE, "arousal": -RECOLA_VALENCE}.items():
            rows = [f"{name},{time:g},{value:g}" for time, value in zip(RECOLA_TIMES, ratings, strict=True)]
            write(folder / f"ratings_gold_standard/{dimension}/{name}.arff", header + rows, "\r\n")
            recola_raters(folder / f"ratings_individual/{dimension}/{name}.csv", ratings / 2)
    write_video(folder / "recordings_video/recordings_video/test_1.mp4", clip(draw, 0))
    litter(folder)


def recola_original(folder: Path, draw: Draw) -> None:
    times = np.delete(RECOLA_TIMES, [3, 4, 5])  # dropped frames
    for person, name in enumerate(("P16", "P17", "P19", "P39", "P65")):
        write_video(folder / f"RECOLA-Video-recordings/{name}.mp4", clip(draw, person, len(times)))
        rows = [f"{frame + 1};{time:.2f}" for frame, time in enumerate(times)]
        write(folder / f"RECOLA-Video-timings/RECOLA-Video-timings/{name}.csv", ["frame;time in seconds", *rows])
        for dimension, ratings in {"valence": RECOLA_VALENCE, "arousal": -RECOLA_VALENCE}.items():
            recola_raters(folder / f"RECOLA-Annotation/emotional_behaviour/{dimension}/{name}.csv", ratings)
    litter(folder)


# Three on neither published list, one held out, and one who is both held out and a non-responder.
BIOVID_SUBJECTS = ("010203_w_33", "020304_m_25", "030405_w_48", "071313_m_41", "082315_w_60")


def biovid(folder: Path, draw: Draw) -> None:
    rows = ["subject_id\tsubject_name\tclass_id\tclass_name\tsample_id\tsample_name"]
    for person, subject in enumerate(BIOVID_SUBJECTS):
        for level, stimulus in enumerate(("BL1", "PA1", "PA2", "PA3", "PA4")):
            sample = f"{subject}-{stimulus}-{level or 81:03}"
            rows.append(f"{person + 1}\t{subject}\t{level}\t{stimulus}\t{len(rows)}\t{sample}")
            write_video(folder / f"PartA/video/video/{subject}/{sample}.mp4", clip(draw, person))
    write(folder / "PartA/starting_point/samples.csv", rows)
    write_video(folder / "PartB/video/010203_w_33/010203_w_33-PA4-009.mp4", clip(draw, 0))
    litter(folder)


# Each person's four images. The last is not coded for AU4.
EMOTIONET_CODES = (
    {4: 0, 6: 0, 9: 0, 10: 0, 12: 1, 43: 0},
    {4: 1, 6: 0, 9: 0, 10: 1, 12: 0, 43: 0},
    {4: 1, 6: 1, 9: 1, 10: 1, 12: 0, 43: 1},
    {6: 1, 9: 0, 10: 0, 12: 1, 43: 0},
)


def emotionet(folder: Path, draw: Draw) -> None:
    manual = [",".join(["URL", "URL orig", *(f"'AU {unit}'" for unit in range(1, 61))])]
    automatic = []
    for person in range(PEOPLE):
        for frame, codes in enumerate(EMOTIONET_CODES):
            name = f"N_{person:010}/N_{person:010}_{frame:05}.jpg"
            urls = [f"http://a.example/Images/{name}", 'http://b.example/"a.jpg']
            values = [str(codes.get(unit, 999)) for unit in range(1, 61)]
            manual.append(",".join([f"'{urls[0]}'", "'http://b.example/a.jpg'", *values[:-1], ""]))
            values[9] = values[42] = "999"  # the program codes neither AU10 nor AU43
            automatic.append("\t".join(urls + values))
            if (person, frame) == (0, 0):
                continue  # a dead link
            path = folder / "images" / (name if person % 2 else Path(name).name)
            if (person, frame) == (1, 0):
                write(path, ["<html>Not found</html>"])
            else:
                write_image(path, draw(person, frame))
    write(folder / "EmotioNet_FACS_aws_2020_24600.csv", manual, "\r\n")
    lists = folder / "emotioNet_challenge_files_server_challenge_1.2_aws"
    write(lists / "dataFile_1001.txt", automatic[:8])
    write(lists / "dataFile_1002.txt", automatic[8:])
    write(lists / "readme.txt", ["Two URLs and 60 units a line."])
    litter(folder)


DISFA_UNITS = (1, 2, 4, 5, 6, 9, 12, 15, 17, 20, 25, 26)


def disfa_intensities(unit: int) -> tuple[int, ...]:
    return {4: RISE, 6: tuple(level // 2 for level in RISE), 12: RISE[::-1]}.get(unit, (0,) * FRAMES)


def disfa(folder: Path, draw: Draw) -> None:
    for person, subject in enumerate(("SN001", "SN002", "SN003", "SN006", "SN029")):
        images = clip(draw, person, FRAMES - person % 2)  # some videos are a frame short
        write_video(folder / f"Videos_LeftCamera/LeftVideo{subject}_comp.avi", images, 20)
        write_video(folder / f"Video_RightCamera/RightVideo{subject}_Comp.avi", images, 20)
        for unit in DISFA_UNITS:
            rows = [f"{frame},{level}" for frame, level in enumerate(disfa_intensities(unit), 1)]
            write(folder / f"ActionUnit_Labels/{subject}/{subject}_au{unit}.txt", [*rows, ""], "\r\n")
    litter(folder)


def disfa_plus(folder: Path, draw: Draw) -> None:
    for person, subject in enumerate(("SN001", "SN003", "SN004", "SN007", "SN009")):
        trial = f"{subject}/A1_AU1_TrailNo_1"
        for frame, image in enumerate(clip(draw, person)):
            write_image(folder / f"Images/{trial}/{frame:03}.jpg", image)
        for unit in DISFA_UNITS:
            rows = [f"{frame:03}.jpg     {level}" for frame, level in enumerate(disfa_intensities(unit))]
            write(folder / f"Labels/{trial}/AU{unit}.txt", ["# invented", "# labels", *rows])
    litter(folder)


AFFWILD2_VALENCE = (0, 0, -0.4, -0.4, -5, 0.2, 0.2, 1, 1, 1)
AFFWILD2_NAMES = ("12-30-640x360", "video3", "video3_right", "video7", "video9_left")


def affwild2(folder: Path, draw: Draw) -> None:
    for person, name in enumerate(AFFWILD2_NAMES):
        part = "Validation_Set" if person == PEOPLE - 1 else "Train_Set"
        top = folder / "6th ABAW Annotations"
        rows = [f"{valence},{-5 if frame == 0 else 0.5}" for frame, valence in enumerate(AFFWILD2_VALENCE)]
        write(top / f"VA_Estimation_Challenge/{part}/{name}.txt", ["valence,arousal", *rows])
        if name != "video7":
            rows = [f"0,0,{int(level > 0)},0,{int(level > 2)},{int(level > 4)},0,0,0,0,1,0" for level in RISE]
            header = "AU1,AU2,AU4,AU6,AU7,AU10,AU12,AU15,AU23,AU24,AU25,AU26"
            write(top / f"AU_Detection_Challenge/{part}/{name}.txt", [header, ",".join(["-1"] * 12), *rows[1:]])
        for frame, image in enumerate(clip(draw, person)):
            if (person, frame) != (0, 2):  # no face was found
                write_image(folder / f"cropped_aligned/{name}/{frame + 1:05}.jpg", image)
    for video, people in {
        "12-30-640x360.mp4": [0],
        "video3.mp4": [1, 2],
        "video7.avi": [3],
        "video9.mp4": [4, 0],
    }.items():
        images = [np.hstack([draw(person, frame) for person in people]) for frame in range(FRAMES - 1)]
        write_video(folder / "batch1" / video, images, 30)
    litter(folder)


def pemf(folder: Path, draw: Draw) -> None:
    workbook = openpyxl.Workbook()
    workbook.active.append(["Clip", "Age", "Gender", "Intensity", "AU4"])
    for person in range(PEOPLE):
        subject = f"S{person + 1:03}"
        for level, condition in enumerate(("Neutral", "Algometer Pain", "Laser Pain", "Posed Pain")):
            workbook.active.append([subject + condition[0], 30, "Female", f"{2 * level},5 (1,1)", level])
            for frame, image in enumerate(clip(draw, person)):
                frames = folder / f"Pictures/Modified/{subject}/{condition}/Colour frames"
                write_image(frames / f"{subject}{condition[0]} ({frame + 1}).jpg", image)
    workbook.save(folder / "PEMF_Database.xlsx")
    litter(folder)


LAYOUTS: dict[str, Callable[[Path, Draw], None]] = {
    layout.__name__: layout for layout in (unbc, recola, biovid, emotionet, disfa, disfa_plus, affwild2, pemf)
}
