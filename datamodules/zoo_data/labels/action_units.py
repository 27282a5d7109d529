"""Action-unit codes: which units a corpus has, and the frames that code them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from zoo_data.corpus import Description, Recording
from zoo_data.errors import InputError
from zoo_data.labels.alignment import align
from zoo_data.labels.spec import ActionUnitSpec
from zoo_data.labels.stills import Stills, with_faces
from zoo_data.labels.videos import frame_times
from zoo_data.store.crops import Crops
from zoo_data.system.files import digest

HIGHEST_INTENSITY = 5
PRESENT = 2 / HIGHEST_INTENSITY  # a trace of an action unit counts as absent, as is usual for DISFA


def coded_stills(
    recordings: Sequence[Recording], crops: Mapping[Recording, Crops], corpus: Description, spec: ActionUnitSpec
) -> list[Stills]:
    """With every frame that shows a face and codes one of the spec's units."""
    full = np.where(np.isin(corpus.action_units, spec.intensities), HIGHEST_INTENSITY, 1)
    columns = [corpus.action_units.index(unit) if unit in corpus.action_units else -1 for unit in spec.units]
    found = []
    for recording, own in with_faces(recordings, crops):
        if recording.action_units:
            codes = align(recording.action_units, frame_times(recording, own), recording.name) / full
            codes = np.column_stack([codes, np.full(len(codes), np.nan)])[:, columns]
            if len(frames := np.flatnonzero(own.has_face & ~np.isnan(codes).all(axis=1))):
                found.append(Stills(recording, own, frames[:, None], units=codes[frames]))
    return found


def without_labels(corpus: Description) -> Description:
    """With action units alone, whatever else the corpus rates."""
    recordings = tuple(replace(recording, ratings=(), frame_labels=None) for recording in corpus.recordings)
    return replace(corpus, recordings=recordings)


def codes_digest(corpus: Description) -> str:
    """Of every recording's action units, and whose they are."""
    tables = [(r.subject, r.split, table) for r in corpus.recordings if (table := r.action_units)]
    codes = [(*whose, digest(own.values.tobytes()), digest(own.at.tobytes()), own.unit) for *whose, own in tables]
    return digest((corpus.action_units, codes))


def coded_units(corpus: Description, recordings: Sequence[Recording], asked: Sequence[int] | None) -> list[int]:
    if not (coded := [unit for unit, code in _highest_codes(corpus, recordings).items() if code >= 0]):
        raise InputError(
            f"{corpus.name} codes no action units. Add columns such as AU12 to its frame_labels tables or, for "
            "images, to the manifest itself."
        )
    if absent := sorted(set(asked or ()) - set(coded)):
        raise InputError(f"{corpus.name} does not code AU{absent[0]}. Choose --data.units from {coded}.")
    return sorted({int(unit) for unit in asked or coded})


def intensities(corpus: Description, recordings: Sequence[Recording]) -> list[int]:
    return [unit for unit, code in _highest_codes(corpus, recordings).items() if code > 1]


def _highest_codes(corpus: Description, recordings: Sequence[Recording]) -> dict[int, float]:
    """For each of the corpus's units, in these recordings. It is -1 where none codes it."""
    highest = np.full(len(corpus.action_units), -1.0)
    for table in dict.fromkeys(recording.action_units for recording in recordings if recording.action_units):
        if (wrong := np.argwhere((table.values < 0) | (table.values > HIGHEST_INTENSITY))).size:
            row, column = wrong[0]
            raise InputError(
                f"{table.origin}, {table.unit} {table.at[row]:g}: AU{corpus.action_units[column]} is "
                f"{table.values[row, column]:g}. Write 0 or 1, or an intensity up to 5, or nothing if it is not coded."
            )
        highest = np.fmax(highest, np.fmax.reduce(table.values, axis=0, initial=-1))
    return dict(zip(corpus.action_units, highest, strict=True))
