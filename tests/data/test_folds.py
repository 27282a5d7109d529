from collections import Counter

import pytest

from zoo_data.errors import InputError
from zoo_data.splits.folds import make_folds

PATIENTS = {f"p{number:02}": float(number < 30) for number in range(54)}
SCORES = {f"p{number:02}": number / 7 for number in range(25)}


@pytest.mark.parametrize("folds", [2, 5, 7, "loso"])
@pytest.mark.parametrize("strata", [PATIENTS, SCORES, dict.fromkeys(SCORES, float("-inf"))])
def test_everyone_is_tested_once_and_is_on_one_side_of_each_fold(strata, folds):
    splits = make_folds(strata, folds, seed=0)
    assert sorted(name for split in splits for name in split["test"]) == sorted(strata)
    for split in splits:
        assert all(split.values())
        assert sorted(split["train"] + split["val"] + split["test"]) == sorted(strata)


@pytest.mark.parametrize("seed", range(10))
def test_test_and_validation_people_hold_each_class_in_proportion(seed):
    for split in make_folds(PATIENTS, 5, seed):
        test, val = (Counter(PATIENTS[name] for name in split[part]) for part in ("test", "val"))
        assert test[1] == 6 and test[0] in (4, 5)
        assert val[1] in (6, 7) and val[0] in (4, 5)


def test_each_fold_spans_a_continuous_scale_and_still_depends_on_the_seed():
    tests = [split["test"] for split in make_folds(SCORES, 5, 0)]
    assert all([int(name[1:]) // 5 for name in names] == [0, 1, 2, 3, 4] for names in tests)
    assert sorted(tests) != sorted(split["test"] for split in make_folds(SCORES, 5, 1))


def test_leaving_one_of_25_out_gives_the_papers_15_9_1():
    splits = make_folds(SCORES, "loso", 0)
    assert [tuple(map(len, split.values())) for split in splits] == [(15, 9, 1)] * 25


def test_folds_follow_the_seed_and_the_repeat_but_not_the_order_of_people():
    folds = make_folds(PATIENTS, 5, 3)
    assert folds == make_folds(dict(reversed(PATIENTS.items())), 5, 3)
    assert folds != make_folds(PATIENTS, 5, 4) and folds != make_folds(PATIENTS, 5, 3, repeat=1)


@pytest.mark.parametrize(("val", "size"), [(None, 5), (3, 3), (0.4, 10)])
def test_the_number_of_validation_people(val, size):
    assert {len(split["val"]) for split in make_folds(SCORES, 5, 0, val=val)} == {size}


@pytest.mark.parametrize(
    ("people", "folds", "val"),
    [(25, 1, None), (25, 26, None), (3, 2, None), (2, "loso", None), (25, 5, 20), (25, 5, 1.5)],
)
def test_impossible_folds_are_refused(people, folds, val):
    with pytest.raises(InputError, match="--data.val" if val else "--folds"):
        make_folds(dict(list(SCORES.items())[:people]), folds, 0, val=val)
