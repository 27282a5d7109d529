import numpy as np
import pytest

from zoo_data.labels.levels import likely_codes

FRACTIONS = np.linspace(0, 1, 41).tolist()


@pytest.mark.parametrize(
    ("levels", "codes"),
    [
        (range(3), [99]),
        (range(6), [88, 99]),
        (range(4), [9]),
        (range(4), [8, 9]),
        (range(1, 6), [9, 99]),
        (range(2), [-1]),
        (range(2), [-9]),
        (range(2), [9]),
        (range(2), [-999, 999]),
        (range(3), [-9, -1]),
        (range(11), [-2, -1, 97, 98, 99]),
        (range(11), [50]),
        (range(17), [77]),
        (range(101), [-1, 999]),
        ([0, 5, 10], [99]),
        ([0], [99]),
        (FRACTIONS, [-1, 5]),
        (FRACTIONS, [9.99]),
        ([2 * fraction - 1 for fraction in FRACTIONS], [-5]),
    ],
)
def test_codes_are_found(levels, codes):
    assert likely_codes(np.array([*levels, *codes], float)) == codes


@pytest.mark.parametrize(
    "levels",
    [
        [],
        [3],
        [0, 1, 2, 3, 4, 6, 12, 15],
        [0, 1, 2, 16],
        [0, 1, 2, 3, 4, 8],
        [*range(7), 9],
        [0, 5, 10],
        [0, 10],
        [0, 100],
        [0, 3, 6, 9],
        [0, 2, 5, 10, 15, 20, 85],
        [*range(70), 88, 99],
        [-1, 1],
        [-5, 0, 5],
        range(-2, 4),
        [-0.1, *FRACTIONS],
    ],
)
def test_real_gaps_are_levels(levels):
    assert likely_codes(np.array(levels, float)) == []
