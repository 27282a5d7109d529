from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from zoo_data.corpora import SyntheticFaces
from zoo_data.corpus import Description, FrameTable, Rating, Recording
from zoo_data.errors import InputError
from zoo_data.faces import CropSettings, FaceCrop
from zoo_data.labels.labelling import Labelling
from zoo_data.labels.levels import known_labels
from zoo_data.labels.videos import Video
from zoo_data.sampling.augmentation import Augmentation
from zoo_data.sampling.bags import BagSampler
from zoo_data.sampling.steps import TrainingSteps
from zoo_data.scale import Scale
from zoo_data.splits.subjects import split_subjects
from zoo_data.store.crops import Crops, write_crops
from zoo_data.store.filling import prepare_crops
from zoo_data.video.timeline import Timeline

SIX = Scale.between(0, 5)


@pytest.fixture
def video(tmp_path):
    """Each frame's brightness is its number, up to 250."""

    def make(labels, faceless=(), ratings=()):
        path, frames = tmp_path / f"{len(list(tmp_path.iterdir()))}.crops", np.arange(len(labels))
        images = (None if n in faceless else np.full((16, 16, 3), n % 251, np.uint8) for n in frames)
        write_crops(path, (FaceCrop(n / 25, image, np.zeros(4), np.zeros((5, 2))) for n, image in enumerate(images)))
        table = FrameTable(np.array(labels, float), frames, "frame", "labels")
        return Video.of(Recording("v", "s", path, ratings=ratings, frame_labels=table), Crops.open(path, 16), 25)

    return make


def sampler(videos, clip_length=8, balance=1, augmentation=None):
    return BagSampler(videos, SIX, clip_length, 4, balance, 4, augmentation or Augmentation(flip=0))


def member_frames(clips):
    numbers = clips.frames[:, :, 0, 0, 0].flatten()
    return [numbers[members].tolist() for members in clips.bags.members]


@pytest.mark.parametrize("length", [1, 7, 8, 9, 12, 13, 30])
def test_windows_cover_every_frame_and_take_their_highest_label(video, length):
    labels = np.random.default_rng(length).integers(6, size=length)
    bags = video(labels).windowed(8, 4).bags
    assert {frame for bag in bags for frame in bag.frames} == set(range(length))
    assert [bag.frames.start for bag in bags] == list(range(0, max(length - 4, 1), 4))
    assert all(bag.label == labels[bag.frames].max() for bag in bags)


def test_a_window_ends_where_its_labels_end(video):
    bags = video([np.nan] * 10 + [1, 2, 0, 0, 0, 0]).windowed(8, 8).bags
    assert [(bag.frames, bag.label) for bag in bags] == [(range(10, 16), 2)]


@pytest.mark.parametrize(
    ("supervision", "bags", "frame_labels"),
    [("window", [1, 3], False), ("interval", [4], False), ("frame", [1, 3], True), ("none", [], False)],
)
def test_each_supervision_shows_its_labels_only(video, supervision, bags, frame_labels):
    seen = video([1] * 8 + [3] * 4, ratings=(Rating(4.0, "row"),)).under(supervision, 8, 4)
    clips = sampler([seen]).load([(0, 0)])
    assert [bag.label for bag in seen.bags] == bags
    assert (clips.frame_labels is not None) == frame_labels
    assert (clips.bags is not None) == bool(bags)


def test_padding_and_faceless_frames_are_masked_and_in_no_bag(video):
    clips = sampler([video([2] * 6, faceless={0, 3}).under("frame", 8, 4)]).load([(0, 0)])
    assert clips.mask.int().tolist() == [[0, 1, 1, 0, 1, 1, 0, 0]]
    assert clips.frame_labels.isfinite().equal(clips.mask)
    assert member_frames(clips) == [[1, 2, 4, 5]]
    assert clips.frames.min() == 1


def test_a_span_serves_each_window_inside_it(video):
    clips = sampler([video([0] * 11 + [5] * 5).under("window", 8, 4)], clip_length=16).load([(0, 0)])
    assert member_frames(clips) == [list(range(start, start + 8)) for start in (0, 4, 8)]
    assert clips.bags.labels.tolist() == [0, 5, 5]
    assert clips.bags.weights.tolist() == [0.5, 0.25, 0.25]


@pytest.mark.parametrize("clip_length", [8, 20])
def test_levels_carry_equal_weight(video, clip_length):
    drawing = sampler([video([0] * 100 + [2] * 10 + [5] * 3).under("window", 8, 4)], clip_length)
    bags = drawing.load(drawing.draw(600, np.random.default_rng(0))).bags
    assert [bags.weights[bags.labels == level].sum() for level in (0, 2, 5)] == pytest.approx([1 / 3] * 3, abs=0.06)


def test_a_long_interval_is_one_bag_seen_through_its_suspects(video):
    ratings = (Rating(0.0, "row 1", 0, 2), Rating(4.0, "row 2", 2, 10))
    drawing = sampler([video([0] * 250, ratings=ratings).under("interval", 8, 4)])

    def sightings():
        seen = [member_frames(drawing.load([(1, seed)])) for seed in range(30)]
        assert all(len(bags) == 1 and len(bags[0]) == 32 and min(bags[0]) >= 50 for bags in seen)
        return sum(200 in bags[0] for bags in seen)

    def score(stretches):
        return np.array([[tick == 200 for tick in stretch.ticks] for stretch in stretches], float)

    assert sightings() < 15
    drawing.suspects = {1: drawing.find_suspects(1, score)}
    assert sightings() == 30


def test_the_scout_finds_rare_episodes_from_ratings_alone():
    corpus = SyntheticFaces(people=6, videos=1, seconds=120, rated_every=30, pain_share=0.04).describe()
    crops = prepare_crops(corpus.recordings, CropSettings(32))
    videos = [Video.of(*pair, 25) for pair in zip(corpus.recordings, crops, strict=True)]
    drawing = sampler([video.under("interval", 16, 8) for video in videos], clip_length=16)
    drawing.scout()
    labels = {video.name: video.labels for video in videos}
    rated = [(index, item) for index, item in enumerate(drawing.items) if item.bags[0].label > 0]
    hits = [labels[item.video.name][item.ticks[drawing.suspects[index][0]]] > 0 for index, item in rated]
    assert len(hits) > 10 and np.mean(hits) > 0.6


def test_any_number_of_processes_sees_the_same_steps(video):
    augmentation = Augmentation(rotate=10, albumentations={"GaussNoise": {"p": 1}})
    target = sampler([video(np.arange(40) % 6).under("window", 8, 4)], augmentation=augmentation)
    source = sampler([video(np.arange(60) % 6)], balance=0)

    def steps(rank, ranks, step=0):
        strategy = SimpleNamespace(root_device=torch.device("cpu"))
        trainer = SimpleNamespace(global_rank=rank, world_size=ranks, global_step=step, strategy=strategy)
        return list(TrainingSteps((target, 4), (source, 8), 3, 0, trainer))

    for ranks in (2, 4):
        for rank in range(ranks):
            for whole, share in zip(steps(0, 1), steps(rank, ranks), strict=True):
                assert share.target.pixels().equal(whole.target.pixels()[rank::ranks])
                assert share.source.frames.equal(whole.source.frames[rank::ranks])
    assert not steps(0, 1)[0].target.frames.equal(steps(0, 1, step=3)[0].target.frames)


def test_unbalanced_draws_visit_every_item_before_repeating(video):
    drawing = sampler([video([0] * 60)], balance=0)
    counts = Counter(item for item, _ in drawing.draw(2 * len(drawing.items), np.random.default_rng(0)))
    assert set(counts.values()) == {2}


def test_a_flip_mirrors_the_whole_clip_and_nothing_else(video):
    clips = sampler([video([0] * 8)], augmentation=Augmentation(flip=1)).load([(0, 0)])
    clips = replace(clips, frames=torch.randint(256, clips.frames.shape, dtype=torch.uint8))
    torch.testing.assert_close(clips.pixels(), replace(clips, augmentation=None).pixels().flip(-1))


@pytest.mark.parametrize("fps", [5, 12.5, 15, 24, 25, 30, 50, 120])
def test_other_frame_rates_play_at_the_models_speed_and_every_face_is_scored(fps):
    times = np.arange(round(4 * fps)) / fps
    has_face = np.random.default_rng(0).random(len(times)) < 0.7
    timeline = Timeline(times, has_face, 25)
    assert len(timeline) == pytest.approx(100, abs=5)
    trace = timeline.per_frame(np.where(timeline.has_face, times[timeline.shown], np.nan))
    assert np.array_equal(~np.isnan(trace), has_face)
    assert np.nanmax(np.abs(trace - times)) <= 0.04


def corpus(splits):
    return Description("c", tuple(Recording(f"v{n}", f"p{n // 2}", None, split=splits[n // 2]) for n in range(20)))


@pytest.mark.parametrize(
    ("given", "options", "sizes"),
    [
        ([None] * 10, {}, (6, 2, 2)),
        ([None] * 10, {"test": "none"}, (8, 2, 0)),
        ([None] * 10, {"test": ["p3"], "val": 4}, (5, 4, 1)),
        ([None] * 10, {"test": 0.5}, (3, 2, 5)),
        (["train"] * 6 + ["val"] + ["test"] * 3, {}, (6, 1, 3)),
        (["train"] * 6 + ["val"] + ["test"] * 3, {"test": "none"}, (9, 1, 0)),
        (["train"] * 7 + ["test"] * 3, {}, (5, 2, 3)),
    ],
)
def test_splits_partition_the_people(given, options, sizes):
    split = split_subjects(corpus(given), 0, **options)
    assert tuple(map(len, split.values())) == sizes
    assert sorted(name for names in split.values() for name in names) == [f"p{n}" for n in range(10)]
    assert split["test"] in ([], ["p7", "p8", "p9"]) or given[-1] is None


def test_a_split_follows_its_seed_and_not_the_order_of_rows():
    people = corpus([None] * 10)
    assert split_subjects(people, 1) == split_subjects(replace(people, recordings=people.recordings[::-1]), 1)
    assert split_subjects(people, 1) != split_subjects(people, 2)


def relabelled(labels, **options):
    recordings = tuple(Recording("v", "s", None, ratings=(Rating(label, "row 2"),)) for label in labels)
    described = Labelling(**options).apply(Description("c", recordings))
    return [known_labels(recording).tolist() for recording in described.recordings]


def test_labels_are_merged_dropped_and_named():
    assert relabelled([0.0, 4.0, 5.0, 9.0], label_map={5: 4, "9": None}) == [[0], [4], [4], []]
    assert relabelled(["None", "mild"], label_map={"none": 0, "Mild": 1}) == [[0], [1]]
    assert relabelled(["PD", "control", "other"], positive="pd", label_map={"other": 0}) == [[1], [0], [0]]
    with pytest.raises(InputError, match="control, other"):
        relabelled(["PD", "control", "other"], positive="pd")
    with pytest.raises(InputError, match=r"row 2.*mild"):
        relabelled(["mild"])


@pytest.mark.parametrize(
    ("text", "levels"), [("0:10", 11), ("1:5", 5), ("-2:2", 5), ("0:10:2", 6), ("0:100", 11), ("0:1:0.25", 5)]
)
def test_scales(text, levels):
    scale = Scale.parse(text)
    assert scale.levels == levels
    assert scale.to_labels([0, levels - 1]).tolist() == [float(end) for end in text.split(":")[:2]]


@pytest.mark.parametrize("text", ["5", "5:0", "0-10", "0:10:3", "0:10:0", "0:inf"])
def test_nonsense_is_no_scale(text):
    with pytest.raises(InputError, match="LOW:HIGH"):
        Scale.parse(text)
