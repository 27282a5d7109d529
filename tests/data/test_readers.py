import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose, assert_array_equal

from data import layouts
from zoo_data import corpora
from zoo_data.corpora import DISFA, PEMF, RECOLA, UNBC, AffWild2, BioVid, DISFAPlus, EmotioNet
from zoo_data.errors import InputError
from zoo_data.labels.alignment import align
from zoo_data.scale import Scale
from zoo_data.video import footage_files, read_frames

RECIPES = sorted((Path(__file__).parents[2] / "recipes/data").glob("*.yaml"))
NAN = np.nan


def flat(person, frame):
    return np.full((16, 16, 3), 20 * frame + person, np.uint8)


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trees")
    for name, layout in (layouts.LAYOUTS | {"recola_original": layouts.recola_original}).items():
        layout(folder / name, flat)
    return folder


@pytest.fixture
def copy(trees, tmp_path):
    return lambda name: shutil.copytree(trees / name, tmp_path / "copy", dirs_exist_ok=True)


def named(description, name):
    return next(recording for recording in description.recordings if recording.name == name)


def per_frame(recording, field="frame_labels"):
    times = np.array([frame.time for frame in read_frames(recording.footage, fps=recording.fps)])
    if recording.timestamps is not None:
        assert len(recording.timestamps) == len(times)
        times = recording.timestamps
    return align(getattr(recording, field), times, recording.name)


def rated(description):
    return [rating.label for recording in description.recordings for rating in recording.ratings]


def held_out(description):
    assert {recording.split for recording in description.recordings} == {"train", "test"}
    return {recording.subject for recording in description.recordings if recording.split == "test"}


def reader(recipe, root):
    (choice,) = yaml.safe_load(recipe.read_text())["data"].values()
    return getattr(corpora, choice["class_path"])(root, **choice["init_args"])


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda path: path.stem)
class TestEveryRecipe:
    def test_gives_labels_on_its_scale(self, recipe, trees):
        description = reader(recipe, trees / recipe.stem).describe()
        assert len({recording.subject for recording in description.recordings}) >= layouts.PEOPLE
        assert description.scale.low <= min(rated(description)) <= max(rated(description)) <= description.scale.high
        for recording in description.recordings[-2:]:
            if recording.frame_labels and recording.ratings:
                assert np.nanmax(per_frame(recording)) == recording.ratings[0].label
        assert not any(junk in line for line in description.unmatched for junk in ("._", "MACOSX", "Thumbs"))

    def test_says_what_a_wrong_root_lacks(self, recipe, tmp_path):
        with pytest.raises(InputError, match=r"Expected .+ below"):
            reader(recipe, tmp_path).describe()
        with pytest.raises(InputError, match="is not a folder"):
            reader(recipe, tmp_path / "absent").describe()


def test_unbc_frame_labels(trees):
    description = UNBC(trees / "unbc").describe()
    first = description.recordings[0]
    assert (first.name, first.subject, first.fps, first.timestamps) == (
        "042-ll042/ll042t1aaaff", "042-ll042", 25, None
    )  # fmt: skip
    assert_array_equal(per_frame(first), [0, 0, 1, 2, 3, 4, 4, 5, 5, 0])
    assert rated(description) == [5, 5, 5, 5, 5, 0]
    assert description.action_units == (4, 6, 7, 9, 10, 12, 20, 25, 26, 43)
    assert_array_equal(per_frame(first, "action_units")[[0, 3, 8]], [[0] * 10, [2] + [0] * 9, [5] + [0] * 8 + [1]])
    assert_allclose(per_frame(first, "landmarks")[5, [0, -1]], [[4.5, 4], [12.5, 12]])
    raw = UNBC(trees / "unbc", label="pspi").describe()
    assert_array_equal(per_frame(raw.recordings[0]), layouts.PSPI)
    assert raw.scale == Scale(0, 16, 17)


def test_unbc_missing_and_black_frames(trees):
    description = UNBC(trees / "unbc", label="pspi").describe()
    gapped = named(description, "043-jh043/jh043t1afaff")
    assert_array_equal(per_frame(gapped), np.delete(layouts.PSPI, 3))
    assert_allclose(gapped.timestamps * 25, [0, 1, 2, 4, 5, 6, 7, 8, 9])
    assert_array_equal(per_frame(named(description, "095-tv095/tv095t2aeunaff")), [NAN] * 7 + [6, 15, 0])
    assert description.unmatched == (
        "Frame_Labels/Frame_Labels/PSPI/043-jh043/jh043t1afaff: no image for frames 4",
        "Frame_Labels/Frame_Labels/FACS/043-jh043/jh043t1afaff: no image for frames 4",
        "AAM_landmarks/043-jh043/jh043t1afaff: no image for frames 4",
        "Images/Images/095-tv095/tv095t2aeunaff: frames 1-7 are black, so their labels are left out",
    )


def test_unbc_damaged_copy(copy):
    root, key = copy("unbc"), layouts.UNBC_SEQUENCES[0]
    (root / f"AAM_landmarks/{key}/ll042t1aaaff002_aam.txt").write_text("1 2\n")
    (root / f"Frame_Labels/Frame_Labels/PSPI/{key}/ll042t1aaaff003_facs.txt").write_text("17\n")
    (root / f"Images/Images/{key}/ll042t1aaaff010.png").rename(root / f"Images/Images/{key}/ll042t1aaaff10.png")
    shutil.rmtree(root / "Images/Images/047-jl047")
    shutil.rmtree(root / "Frame_Labels/Frame_Labels/PSPI/101-mg101")
    description = UNBC(root).describe()
    first = description.recordings[0]
    assert footage_files(first.footage)[-1].name == "ll042t1aaaff10.png"
    assert_array_equal(per_frame(first), [0, 0, NAN, 2, 3, 4, 4, 5, 5, 0])
    assert np.flatnonzero(np.isnan(per_frame(first, "landmarks")[:, 0, 0])).tolist() == [1]
    for expected in (
        "002_aam.txt: cannot",
        "PSPI 17 is outside",
        "t1aiaff: has no video",
        "aunaff: has no labels",
    ):
        assert expected in "\n".join(description.unmatched)
    layouts.write_image(first.footage / "cover.png", flat(0, 0))
    with pytest.raises(InputError, match="cover does not fit"):
        UNBC(root).describe()


def test_unbc_sequence_ratings(trees):
    description = UNBC(trees / "unbc", label="vas").describe()
    assert (rated(description), description.scale) == ([10, 8, 6, 4, 2, 0], Scale(0, 10, 11))
    assert description.recordings[0].frame_labels is None


def test_unbc_warped_copy(tmp_path):
    for key, video in {"042-ll042/ll042t1aaaff": "", "043-jh043/jh043t1afaff": "/jh043t1afaff"}.items():
        layouts.write_video(tmp_path / f"WarpedVideos/{key}{video}.mp4", layouts.clip(flat, 0))
        layouts.write(tmp_path / f"OPI/{key}.txt", [layouts.matlab(3)])
    description = UNBC(tmp_path, label="opr").describe()
    assert (rated(description), description.action_units) == ([3, 3], ())
    assert description.recordings[0].face == "cropped"
    with pytest.raises(InputError, match="Frame_Labels/PSPI"):
        UNBC(tmp_path).describe()


def test_recola_source_label(trees):
    description = RECOLA(trees / "recola").describe()
    negative = 5 * 0.2 / 0.711746
    # The lone 0 at 2.32 s and the lone 0.5 after it are smoothed; the last frames have no rating.
    expected = [0] * 4 + [negative] * 5 + [0] * 3 + [5] * 4 + [NAN] * 48
    assert_allclose(per_frame(named(description, "train_6")), expected)
    assert description.unmatched == ("recordings_video/recordings_video/test_1.mp4: has no labels",)
    assert {recording.split for recording in description.recordings} == {None}
    assert held_out(RECOLA(trees / "recola", holdout=True).describe()) == {"RECOLA-dev_1", "RECOLA-P19"}


def test_recola_original_follows_the_timing_files(trees):
    description = RECOLA(trees / "recola_original", label="arousal", delay=0.4).describe()
    expected = np.delete([*-layouts.RECOLA_VALENCE[10:].round(2), *[NAN] * 10], [3, 4, 5])
    assert_allclose(per_frame(named(description, "P16")), expected, atol=1e-9)
    assert (description.scale, rated(description)) == (Scale(-1, 1, 11), [])


def test_recola_releases_side_by_side(copy):
    copy("recola")
    root = copy("recola_original")
    layouts.write(root / "RECOLA-Video-timings/RECOLA-Video-timings/P17.csv", ["a;b", "1;2"])
    avec, original = RECOLA(root).describe(), RECOLA(root, release="original").describe()
    assert named(avec, "train_6").subject == named(original, "P16").subject == "RECOLA-P16"
    assert named(original, "P17").timestamps is None
    assert "P17.csv: has no column" in original.unmatched[0]
    with pytest.raises(InputError, match="no published split"):
        RECOLA(root, release="original", holdout=True).describe()
    layouts.write(root / "ratings_gold_standard/valence/dev_1.arff", ["@relation cut short"])
    with pytest.raises(InputError, match=r"dev_1\.arff should hold"):
        RECOLA(root).describe()


def test_biovid_protocols(trees):
    description = BioVid(trees / "biovid").describe()
    assert (rated(description), description.unmatched) == ([0, 1, 2, 3, 4] * 5, ())
    responders = BioVid(trees / "biovid", "responders").describe()
    assert {recording.subject for recording in responders.recordings} == set(layouts.BIOVID_SUBJECTS[:4])
    assert held_out(BioVid(trees / "biovid", "holdout").describe()) == {"071313_m_41", "082315_w_60"}
    non_responders, published = corpora.biovid.NON_RESPONDERS, corpora.biovid.HELD_OUT
    assert (len(non_responders), len(published), len(non_responders & published)) == (20, 26, 5)


def test_biovid_partial_copy(copy):
    root = copy("biovid")
    clip = root / "PartA/video/video/020304_m_25/020304_m_25-PA2-002.mp4"
    clip.rename(clip.with_name("020304_m_25-PA2-077.mp4"))
    stray, absent = BioVid(root).describe().unmatched
    assert "PA2-077.mp4: is not in samples.csv" in stray
    assert absent.endswith("samples.csv: 020304_m_25-PA2-002 has no video")
    assert rated(BioVid(root / "PartA/video").describe()) == [0, 1, 2, 3, 4] * 5


@pytest.mark.parametrize(
    ("options", "units", "labels", "measures"),
    [
        ({}, (4, 6, 9, 10, 12, 43), [0, 2, 4, NAN], "partial PSPI (from AU4, AU6, AU9, AU10, AU43 presence)"),
        (
            {"coding": "automatic"},
            (4, 6, 9, 12),
            [0, 1, 3, NAN],
            "partial PSPI (from AU4, AU6, AU9 presence)",
        ),
        ({"label": 12}, (4, 6, 9, 10, 12, 43), [1, 0, 0, 1], "AU12 presence"),
    ],
)
def test_emotionet(trees, options, units, labels, measures):
    description = EmotioNet(trees / "emotionet", **options).describe()
    assert (description.action_units, description.measures) == (units, measures)
    assert description.expects_unusable
    assert description.unmatched == ("N_0000000000_00000.jpg: has no image",)
    assert_array_equal([image.frame_labels.values[0] for image in description.recordings], (labels * 5)[1:])
    assert_array_equal(description.recordings[-1].action_units.values[0, :3], [NAN, 1, 0])


def test_emotionet_list_of_names(tmp_path):
    layouts.write(tmp_path / "Emotionet_labels.csv", ["name;AU_12;AU_4", "a.jpg;0;1", "a.jpg;1;1"])
    for name in ("a.jpg", "b.jpg"):
        layouts.write_image(tmp_path / name, flat(0, 0))
    description = EmotioNet(tmp_path).describe()
    assert_array_equal(description.recordings[0].action_units.values, [[1, 0]])
    assert [line.split(",")[0].split(";")[0] for line in description.unmatched] == [
        "a.jpg: is listed again",
        "b.jpg: has no labels",
    ]
    with pytest.raises(InputError, match="Coded: 4, 12"):
        EmotioNet(tmp_path, label=7).describe()


def test_disfa(trees):
    description = DISFA(trees / "disfa").describe()
    assert description.measures == "partial PSPI level (from AU4, AU6, AU9 intensity)"
    assert_array_equal(per_frame(named(description, "SN001")), [0, 0, 0, 1, 3, 4, 5, 5, 3, 0])
    units = per_frame(named(description, "SN002"), "action_units")  # its video is a frame short
    assert_array_equal(units[:, description.action_units.index(12)], layouts.RISE[::-1][:-1])
    right = DISFA(trees / "disfa", label=4, camera="right", fold=3).describe()
    assert right.recordings[0].footage.name == "RightVideoSN001_Comp.avi"
    assert_array_equal(per_frame(right.recordings[0]), layouts.RISE)
    assert held_out(right) == {"DISFA-SN003", "DISFA-SN029"}


def test_disfa_unit_without_a_file_is_not_coded(copy):
    root = copy("disfa")
    (root / "ActionUnit_Labels/SN003/SN003_au9.txt").unlink()
    description = DISFA(root).describe()
    assert np.isnan(per_frame(named(description, "SN003"))).all()
    assert description.unmatched == ("ActionUnit_Labels/SN003: has no file for AU9",)


def test_disfa_plus_counts_from_zero_and_shares_its_people(trees):
    description = DISFAPlus(trees / "disfa_plus", label="pspi").describe()
    assert_array_equal(per_frame(description.recordings[0]), [0, 0, 0, 1, 3, 4, 6, 7, 3, 0])
    assert (description.recordings[0].subject, description.unmatched) == ("DISFA-SN001", ())


def test_affwild2_crops(trees):
    description = AffWild2(trees / "affwild2").describe()
    assert_allclose(per_frame(named(description, "video7")), [NAN, 0, 2, 2, NAN, 1, 1, 5, 5, 5])
    gapped = named(description, "12-30-640x360")
    assert_allclose(per_frame(gapped), [NAN, 0, 2, NAN, 1, 1, 5, 5, 5])
    assert_allclose(gapped.timestamps[:3] * 30, [0, 1, 3])
    assert (gapped.face, named(description, "video7").action_units) == ("cropped", None)
    assert held_out(description) == {"AffWild2-video9_left"}
    assert all(line.endswith("12-30-640x360.txt: no image for frames 3") for line in description.unmatched)


def test_affwild2_videos(trees):
    description = AffWild2(trees / "affwild2", label="pspi", footage="videos").describe()
    assert {recording.name: recording.face for recording in description.recordings} == {
        "12-30-640x360": "largest",
        "video3": "left",
        "video3_right": "right",
        "video9_left": "left",
    }
    assert_array_equal(per_frame(description.recordings[0]), [NAN, 0, 0, 1, 1, 2, 2, 3, 1])
    assert (description.scale, description.unmatched) == (
        Scale(0, 3, 4),
        ("batch1/video7.avi: has no labels",),
    )


def test_pemf(trees):
    description = PEMF(trees / "pemf", posed=False).describe()
    assert [recording.name for recording in description.recordings[:3]] == ["S001A", "S001L", "S001N"]
    assert (rated(description), description.recordings[0].subject) == ([1, 1, 0] * 5, "PEMF-S001")
    assert rated(PEMF(trees / "pemf").labelled_by("intensity").describe()) == [2.5, 4.5, 0.5, 6.5] * 5
    with pytest.raises(InputError, match="'Female' is not a number"):
        PEMF(trees / "pemf", column="Gender").describe()


def test_linked_parts_and_second_copies(trees, tmp_path):
    for name in ("a", "b"):
        (tmp_path / name).symlink_to(trees / "pemf")
    (tmp_path / "loop").symlink_to(tmp_path)
    description = PEMF(tmp_path).describe()
    assert len(description.recordings) == len(description.unmatched) == 20
    assert description.unmatched[0].startswith("b/Pictures/Modified/S001/Algometer Pain/Colour frames: left out")
