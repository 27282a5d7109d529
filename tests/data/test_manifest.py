import unicodedata
from pathlib import Path

import numpy as np
import pytest

from zoo_data.corpora.manifest import Manifest
from zoo_data.corpora.order import as_listed
from zoo_data.errors import InputError


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "ward").mkdir()
    return (tmp_path / "ward").resolve()


@pytest.fixture
def describe(folder):
    """Describe a manifest, given with its frame tables as rows joined by " / "."""

    def run(manifest, label_column="label", **frame_tables):
        for name, rows in {"manifest": manifest, **frame_tables}.items():
            (folder / f"{name}.csv").write_text(rows.replace(" / ", "\n"), encoding="utf-8")
        return Manifest(folder / "manifest.csv").labelled_by(label_column).describe()

    return run


def stretches(recording):
    return [(rating.label, rating.start, rating.end, rating.time) for rating in recording.ratings]


def test_rows_become_recordings_and_ratings(describe, folder):
    description = describe(
        "video,subject,label,start,end,time,split / b.mp4,007,5,10:00,25:00,,Dev / a.mp4,NA,2.5,,,,train / "
        "./b.mp4,007,0,0,600,, / b.mp4,007,0,0:00,10:00,, / c.mp4,NA,n/a,,,, / d.mp4,x,3,,,1:30,test"
    )
    b, a, c, d = as_listed(description.recordings)
    assert description.name == "ward/manifest.csv"
    assert (b.name, b.subject, b.split, b.footage, b.face) == (
        "b.mp4",
        "007",
        "val",
        folder / "b.mp4",
        "largest",
    )
    assert stretches(b) == [(0, 0, 600, None), (5, 600, 1500, None)]
    assert b.ratings[1].origin.endswith("manifest.csv, row 2")
    assert (a.subject, stretches(a)) == ("NA", [(2.5, None, None, None)])
    assert (c.ratings, c.split) == ((), "train")
    assert stretches(d) == [(3, None, None, 90)]


ELAN = ",".join(
    f"{edge} - {unit}" for edge in ("Begin Time", "End Time", "Duration") for unit in ("hh:mm:ss.ms", "ss.msec", "msec")
)
BORIS = "Time offset (s),Start time,Stop time,Start (s),Stop (s),Duration (s),Image index start,Image index stop"
INTERVAL, WHOLE = (1.5, 62, None), (None, None, None)


@pytest.mark.parametrize(
    ("headers", "cells", "stretch"),
    [
        (ELAN, "00:00:01.500,1.5,1500,00:01:02.000,62.0,62000,00:01:00.500,60.5,60500", INTERVAL),
        ("Begin Time - msec,End Time - msec", "1500,62000", INTERVAL),
        (BORIS, "0,2000-01-01T00:00:00,2000-01-01T00:00:00,1.500,62.000,60.5,NA,NA", INTERVAL),
        ("StartTime,endtime,Timestamp", "1.5,1:02,2026-03-01 10:00", INTERVAL),
        ("t_start_ms,stop in seconds", "1500,62", INTERVAL),
        ("From,To", "0:01.5,1:02", INTERVAL),
        ("onset_s,duration", "1.5,60.5", INTERVAL),
        ("onset,duration,timestamp", "55,6,2026-03-01 10:00", WHOLE),
        ("time_min", "1.5", (None, None, 90)),
        ("onset,start_date,end_date,time since dose", "2011,2026-03-01,2026-03-09,4", WHOLE),
        ("onset,apex,offset,duration", "9,20,33,2", WHOLE),
    ],
)
def test_time_columns_as_programs_and_people_name_them(describe, headers, cells, stretch):
    (recording,) = describe(f"video,subject,label,{headers} / a,p,3,{cells} / a,p,3,{cells}").recordings
    assert stretches(recording) == [(3, *stretch)]


def test_a_recordings_rows_agree_in_any_order(describe, folder):
    for rows in ("./a.png,p,,1 / a.png,p,0,1", "a.png,p,0,1 / ./a.png,p,,1"):
        describe(f"video,subject,age,label / {rows}".replace(",1", ","))
        (recording,) = Manifest(folder / "manifest.csv").describe_stills(["age"]).recordings
        assert (recording.name, recording.covariates) == ("a.png", {"age": 0})
    describe("video,subject,AU4 / a.png,p,0 / a.png,p,1")
    with pytest.raises(InputError, match=r"rows 2 and 3.*differ in 'AU4'"):
        Manifest(folder / "manifest.csv").describe_stills(())


def test_two_people_in_one_video(describe):
    left, right = describe("video,subject,face / a.mp4,p,Left / a.mp4,q,right / a.mp4,p,").recordings
    assert [(left.subject, left.face), (right.subject, right.face)] == [("p", "left"), ("q", "right")]


def test_the_label_column(describe):
    manifest = "video,subject,Pain Score,group / a.mp4,p,4,PD"
    assert describe(manifest).recordings[0].ratings == ()
    assert describe(manifest, "pain_score").recordings[0].ratings[0].label == 4
    assert describe(manifest, "Group").recordings[0].ratings[0].label == "PD"
    with pytest.raises(InputError, match=r"no column 'vas'.*Pain Score"):
        describe(manifest, "vas")


def test_paths_from_other_systems(describe, folder, monkeypatch):
    frames = folder / unicodedata.normalize("NFD", "Vidéos 1") / "Zoë"
    frames.mkdir(parents=True)
    for typed in ["Vidéos 1\\Zoë", unicodedata.normalize("NFD", "../ward/vidéos 1/Zoë/"), str(frames)]:
        (recording,) = describe(f"video,subject / {typed},p").recordings
        assert recording.footage.samefile(frames)
        assert (recording.name, recording.fps) == (typed, 25)
    monkeypatch.chdir(folder)
    (recording,) = Manifest(Path("manifest.csv"), fps=15).describe().recordings
    assert (recording.footage, recording.fps) == (frames, 15)


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ("video,person / a,p", "no column 'subject'"),
        ("video,subject", "no rows"),
        ("video,subject / a,p / ,q", "row 3, column 'video'.*empty"),
        ("video,subject / a,", "row 2, column 'subject'.*empty"),
        ("video,subject / a,p / x/../a,q", "rows 2 and 3.*two people, 'p' and 'q'"),
        ("video,subject / a,007 / b,7", "'007' and '7' differ only"),
        ("video,subject / a,P01 / b,p 1", "differ only"),
        ("video,subject / a,7.0 / b,7", "differ only"),
        ("video,subject,split / a,p,train / b,p,test", "rows 2 and 3.*'p' is in two splits"),
        ("video,subject,split / a,p,train / b,q,", "row 3.*'q' has no split"),
        ("video,subject,split / a,p,holdout", "'holdout' is not a split"),
        ("video,subject,face / a,p,middle", "row 2, column 'face'"),
        ("video,subject,face / a,p,left / a,p,right", "differ in 'face'"),
        ("video,subject,label / a,p,1 / b,p,3?", r"row 3.*'3\?' is text among numbers"),
        ("video,subject,label / a,p,1 / a,p,2", "rows 2 and 3.*two different labels"),
        ("video,subject,label,time / a,p,1,60 / a,p,2,1:00", "two different labels"),
        ("video,subject,label,time / a,p,1,60 / a,p,2,", "spot rating beside"),
        ("video,subject,label,start,end / a,p,1,5,20 / a,p,2,0,10", "rows 2 and 3.*overlapping"),
        ("video,subject,label,start,end / a,p,1,0,10 / a,p,2,,", "as a whole and by interval"),
        ("video,subject,label,start,end / a,p,1,10,10", "not after the start"),
        ("video,subject,label,start,end / a,p,1,-1,10", "negative"),
        ("video,subject,label,start / a,p,1,5", "no 'end'"),
        ("video,subject,label,start,end,time / a,p,1,0,10,5", "both a 'time' and"),
        ("video,subject,label,at,rater / a,p,1,5,x / a,p,1,9,y", "rows 2 and 3.*differ in 'at', 'rater'"),
        ("video,subject,label,onset,duration / a,p,1,5,2 / a,p,1,9,2", "differ in 'onset'"),
        (",video,subject,label / 0,a,p,1 / 1,a,p,1", "differ in 'column 1'"),
        ("video,subject,label,start_frame,end_frame / a,p,1,5,9", "'start_frame' and 'end_frame'.*unclear"),
        ("video,subject,label,Pain onset,Pain offset / a,p,1,5,9", "'Pain onset' and 'Pain offset'.*unclear"),
        ("video,subject,label,Begin Time - PAL,End Time - PAL / a,p,1,00:00:01:05,00:00:02:00", "PAL'.*unclear"),
        ("video,subject,label,begin_s,begin_ms,stop / a,p,1,1,1200,5", "'begin_ms'.*does not agree with 'begin_s'"),
        ("video,subject,label,Start time / a,p,1,5", "'Start time'.*no 'end'"),
        ("video,subject,label,start,duration / a,p,1,5,0", "'duration'.*not after the start"),
        ("video,subject,frame_labels / a,p,f.csv", r"row 2.*'f\.csv' does not exist"),
        ("video,subject,frame_labels / a,p,f.csv / a,p,g.csv", "differ in 'frame_labels'"),
    ],
)
def test_bad_manifests(describe, manifest, message):
    with pytest.raises(InputError, match=message) as refusal:
        describe(manifest)
    assert "manifest.csv" in str(refusal.value)


def test_names_that_only_look_alike_are_different_people(describe):
    assert len(describe("video,subject / a,1_11 / b,11_1 / c,10 / d,1 / e,0").recordings) == 5


def test_frame_tables(describe):
    description = describe(
        "video,subject,frame_labels / a,p,f.csv / b,p,g.csv / c,p,h.csv / d,p,",
        f="Time;Frame;Label / 0,08;2;1,5 / 0;0; / 0,04;1;3",
        g="time,AU12,au 04 / 0:01.5,1,2",
        h="frame,AU1,AU12 / 5,3,4",
    )
    a, b, c, d = description.recordings
    assert (a.frame_labels.unit, a.frame_labels.at.tolist(), a.action_units) == ("frame", [0, 1, 2], None)
    np.testing.assert_array_equal(a.frame_labels.values, [np.nan, 3, 1.5])
    assert description.action_units == (1, 4, 12)
    assert (b.action_units.unit, b.action_units.at.tolist(), b.frame_labels) == ("time", [1.5], None)
    np.testing.assert_array_equal(b.action_units.values, [[np.nan, 2, 1]])
    np.testing.assert_array_equal(c.action_units.values, [[3, np.nan, 4]])
    assert d.frame_labels is None


def test_frame_labels_follow_the_chosen_column(describe):
    def frame_labels(columns, chosen):
        manifest = f"video,subject,frame_labels,{columns} / a,p,f.csv"
        table = describe(manifest, chosen, f="frame,label,pspi / 0,1,2").recordings[0].frame_labels
        return table and table.values.tolist()

    assert frame_labels("label", "pspi") == [2]
    assert frame_labels("vas", "vas") == [1]
    assert frame_labels("label,vas", "vas") is None


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("frame,label / 1,0 / 2,0", "row 2.*counted from 1"),
        ("frame,label / 0,0 / 1,0 / 0,1", "rows 2 and 4 are both for frame 0"),
        ("frame,label / -1,0", "negative"),
        ("frame,label / 0,0 / 0.04,0", "row 3.*not a frame number"),
        ("frame,label / 0,0 / ,1", "row 3.*gives no frame"),
        ("frame,label / 0,mild", "'mild' is not a number"),
        ("frame,label", "no rows"),
        ("frame,pain / 0,1", "no column 'label'.*pain"),
        ("index,label / 0,1", "no column 'frame' or 'time'"),
        ("frame,AU4,AU04 / 0,1,2", "two columns for AU4"),
    ],
)
def test_bad_frame_tables(describe, rows, message):
    with pytest.raises(InputError, match=rf"f\.csv.*{message}"):
        describe("video,subject,frame_labels / a,p,f.csv", f=rows)
