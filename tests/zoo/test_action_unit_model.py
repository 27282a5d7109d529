"""The action-unit model that ships. benchmarks/action_units.py measures its accuracy."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lightning_zoo.features.action_units import inputs, model
from lightning_zoo.features.action_units.grimace import Episode, episodes, grimace, pspi
from lightning_zoo.features.action_units.inputs import CROP, HALF, inputs_of
from lightning_zoo.features.action_units.model import COLUMNS, MODEL, UNITS, measure_units, shipped_model
from posed_faces import stored
from zoo_data.corpus import Recording
from zoo_data.faces.mesh import MESH, MIRROR, NO_MESH, TWINS
from zoo_data.labels.videos import Video
from zoo_data.store.cropped import crop_recordings

PAIN = {"AU4": 2, "AU6": 3, "AU9": 2}


def units_of(frames=1, **values):
    return {unit: np.zeros(frames) + values.get(unit, 0) for unit in UNITS}


@pytest.fixture
def posed(monkeypatch):
    """Makes videos whose landmarks show given units from the second to the fourth of six seconds, on a blank skin."""
    meshes, weights, blank = {}, shipped_model()["weights"], np.zeros((CROP.size, CROP.size, 3), np.uint8)
    monkeypatch.setattr(inputs, "mesh_column", lambda crops, name: meshes[crops][name])
    monkeypatch.setattr(
        model, "meshes_in_chunks", lambda crops: np.split(meshes[crops], range(model.CHUNK, len(crops), model.CHUNK))
    )
    movable = np.column_stack([TWINS[HALF] != HALF, np.ones(len(HALF), bool)])  # the midline stays in the middle
    slopes = weights[: movable.size] * movable.reshape(-1, 1)

    def shape(units):
        looks = [sum(units.get(unit, 0) for unit in group) for group in model.GROUPS.values()]
        wanted = [units.get(unit, 0) for unit in UNITS] + looks
        half = np.pad((np.linalg.pinv(slopes.T) @ (wanted - weights[-1])).reshape(-1, 2), ((0, 0), (0, 1)))
        whole = np.zeros((len(TWINS), 3))
        whole[TWINS[HALF]], whole[HALF] = half * MIRROR, half
        return whole

    def video(units, fps=25, during=(2, 4), untracked=(0, 0), unmarked=(0, 0), seconds=6):
        times = np.arange(round(seconds * fps)) / fps
        shown, lost, bare = ((start <= times) & (times < end) for start, end in (during, untracked, unmarked))
        crops = stored([None if gone else blank for gone in lost], fps)
        meshes[crops] = mesh = np.zeros(len(times), MESH)
        mesh["shape"] = np.where(shown[:, None, None], shape(units), shape({}))
        mesh[lost | bare] = NO_MESH
        return Video.of(Recording("video", "someone", Path()), crops, None)

    return video


def test_the_model_is_small():
    assert MODEL.stat().st_size < 500_000


def test_pspi_follows_its_formula():
    assert pspi(units_of(AU4=1, AU6=2, AU7=3, AU9=5, AU10=4, AU43=4, AU12=5)) == 1 + 3 + 5 + 1
    assert pspi(units_of(AU43=2)) == 0
    assert pspi(dict.fromkeys(UNITS, np.array([5.0]))) == 16


@pytest.mark.parametrize("fps", [10, 25, 60])
def test_smiles_blinks_and_closed_eyes_are_no_grimace(fps):
    blink = np.abs(np.arange(2 * fps) / fps - 1) < 0.14
    assert not grimace(units_of(2 * fps, AU7=5 * blink, AU4=2 * blink, AU43=5 * blink), fps).any()
    assert not grimace(units_of(2 * fps, AU6=2, AU10=1, AU12=4), fps).any()
    assert not grimace(units_of(2 * fps, AU43=5), fps).any()
    assert (grimace(units_of(2 * fps, AU43=5, **PAIN), fps) == 7).all()


def test_an_episode_is_high_and_lasts_and_ends_at_a_gap():
    levels = np.array([0, 9, 0, 3, 4, 3, np.nan, 5, 6, 2, 2, 2, 7, 7])
    assert episodes(levels, np.arange(14) / 4) == [
        Episode(range(3, 6), 0.75, 1.5, 4),
        Episode(range(7, 9), 1.75, 2.25, 6),
        Episode(range(12, 14), 3, 3.5, 7),
    ]
    assert episodes(np.array([9.0]), np.zeros(1)) == []


def test_a_mirror_changes_nothing():
    rng = np.random.default_rng(0)
    shapes, images = rng.normal(size=(2, len(TWINS), 3)), rng.integers(256, size=(2, CROP.size, CROP.size, 3))
    mirrored = inputs_of(shapes[:, TWINS] * MIRROR, images[:, :, ::-1])
    np.testing.assert_allclose(mirrored, inputs_of(shapes, images), atol=1e-3)


@pytest.mark.parametrize("fps", [3, 15, 25, 60])
def test_any_frame_rate_gives_the_same_episode(posed, fps):
    video = posed(PAIN, fps)
    [measured] = measure_units([video])
    assert {name: len(values) for name, values in measured.values.items()} == dict.fromkeys(COLUMNS, 6 * fps)
    assert [measured.values[unit][3 * fps] for unit in UNITS] == pytest.approx([PAIN.get(u, 0) for u in UNITS], abs=0.2)
    [episode] = episodes(measured.values["grimace"], video.times)
    assert (episode.start, episode.end) == pytest.approx((2, 4), abs=0.05)
    assert episode.peak == pytest.approx(7, abs=0.3)
    assert measured.calm_face == "itself"


@pytest.mark.parametrize("gap", ["untracked", "unmarked"])
def test_a_gap_has_no_values_and_leaves_the_rest_alone(posed, gap):
    whole, cut = (pd.DataFrame(measure_units([posed(PAIN, **own)])[0].values) for own in ({}, {gap: (3, 5)}))
    assert cut[75:125].isna().all(axis=None)
    np.testing.assert_allclose(cut.dropna(), whole.drop(range(75, 125)), atol=0.15)


@pytest.mark.parametrize("units", [PAIN, {"AU12": 4}, {"AU26": 4}, {"AU43": 5}], ids=list)
def test_an_expression_that_never_ends_is_not_taken_for_calm(posed, units):
    [measured] = measure_units([posed(units, during=(0, 6))])
    assert all(measured.values[unit].min() > value / 3 for unit, value in units.items())
    assert (measured.calm_face == "looks alone") == (units is PAIN)


def test_a_still_is_compared_with_the_reference_and_a_faceless_video_with_nothing(posed):
    reference = replace(posed({"AU4": 1}, during=(0, 6)), known_calm=True)
    still, empty = posed({"AU4": 4}, during=(0, 1), seconds=0.04), posed({}, unmarked=(0, 6))
    _, found, nothing = measure_units([reference, still, empty])
    assert found.values["AU4"] == pytest.approx([3], abs=0.05)
    assert (found.calm_face, nothing.calm_face) == ("the reference", "")
    for own in (nothing, *measure_units([empty])):
        assert all(np.isnan(own.values[name]).all() for name in COLUMNS)


def measured_files(*paths):
    recordings = tuple(Recording(str(path), "someone", path) for path in paths)
    videos = [Video.of(recording, crops, None) for recording, crops in crop_recordings(recordings, CROP).crops.items()]
    return [(pd.DataFrame(own.values), video) for own, video in zip(measure_units(videos), videos, strict=True)]


def test_the_shipped_weights_fit_todays_landmarks_and_crops(real_data, landmarker_weights):
    """These people were fitted on, so this finds a model that needs making again, and says nothing of accuracy."""
    folder = real_data / "animated_faces" / "units"
    [(found, _)] = measured_files(folder / "videos" / "u07.mp4")
    labels = pd.read_csv(folder / "frames" / "u07.csv")
    assert found[["AU4", "AU9", "AU10", "AU12"]].corrwith(labels).dropna().min() > 0.7


def test_real_calm_speech_has_no_episode(real_data, landmarker_weights):
    [(found, video)] = measured_files(real_data / "videos" / "bbaf2n.mpg")
    assert found.notna().all(axis=None)
    assert episodes(found["grimace"].to_numpy(), video.times) == []
