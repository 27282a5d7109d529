"""Ready-made features, with one row for each recording."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from zoo_data.corpora.order import as_listed, in_order
from zoo_data.corpora.rating_columns import label_hint
from zoo_data.corpora.recording_columns import read_covariates, read_splits, read_subjects, read_tasks
from zoo_data.corpora.typed_paths import table_name
from zoo_data.corpus import Corpus, Description, Rating, Recording
from zoo_data.errors import InputError
from zoo_data.tables.table import Table, normalise, read_table

NEVER_FEATURES = ("subject", "video", "split", "task", "label")
WILDCARD = "anythingatall"  # stands in for * while a pattern is spelt as the headers are


class FeatureTable(Corpus):
    """A CSV or xlsx file with a `subject`, a label and numbers in each row, and perhaps `split`, `task` and `video`.

    Args:
        path: The table.
        columns: The features: a name, a pattern such as `smile_*`, or several, in a list or between commas.
        label_column: The column that holds the class.
        synthetic: The features come from simulated faces, which every score should say.
    """

    def __init__(
        self, path: Path, columns: str | list[str], label_column: str = "label", synthetic: bool = False
    ) -> None:
        self.path, self.columns, self.label_column, self.synthetic = Path(path), columns, label_column, synthetic

    def labelled_by(self, column: str) -> "FeatureTable":
        return FeatureTable(self.path, self.columns, column, self.synthetic)

    def describe(self) -> Description:
        raise InputError(f"{self.path} holds features and no faces. Use --config recipes/face_svm.yaml for it.")

    def unlabelled(self) -> list[Recording]:
        """The rows as scoring needs them."""
        return [replace(recording, ratings=()) for recording in as_listed(self.describe_stills(()).recordings)]

    def describe_stills(self, covariates: Sequence[str]) -> Description:
        if not (table := read_table(self.path, ["subject"])):
            raise InputError(f"{self.path} has no rows below its header. Add one for each recording.")
        columns, subjects = self._features(table), read_subjects(table)
        features = np.column_stack([table.numbers(column) for column in columns])
        if (empty := np.isnan(features).all(axis=1)).any():
            raise InputError(f"{table.where(int(empty.argmax()))} has no features. Fill them in, or remove the row.")
        splits, tasks, others = read_splits(table, subjects), read_tasks(table), read_covariates(table, covariates)
        names, labels = table.text("video"), table.labels(self.label_column)
        recordings = in_order(
            Recording(
                name=names[row] or f"row {table.row_numbers[row]}",
                subject=subjects[row],
                footage=self.path,
                split=splits.get(subjects[row]),
                ratings=() if label is None else (Rating(label, table.where(row)),),
                task=tasks[row],
                covariates=others[row],
                features=features[row],
                row=row,
            )
            for row, label in enumerate(labels)
        )
        hint = "" if any(recording.ratings for recording in recordings) else label_hint(table)
        return Description(
            table_name(self.path), recordings, columns=tuple(columns), synthetic=self.synthetic, label_hint=hint
        )

    def _features(self, table: Table) -> list[str]:
        """In one spelling and order, so that another table with the same columns lines up."""
        barred = {normalise(name) for name in (*NEVER_FEATURES, self.label_column)}
        free = [header for header in table.headers if normalise(header) not in barred]
        chosen = set[str]()
        for pattern in self.columns.split(",") if isinstance(self.columns, str) else self.columns:
            spelt = normalise(pattern.replace("*", WILDCARD)).replace(WILDCARD, "*")
            if not (found := [name for name in free if fnmatchcase(normalise(name), spelt)]):
                raise InputError(
                    f"No feature column of {self.path} matches '{pattern}'. It has: {', '.join(free)[:300]}"
                )
            chosen.update(map(normalise, found))
        if not chosen:
            raise InputError("--data.target.columns is empty. Name the features, as in 'smile_*'.")
        return sorted(chosen)
