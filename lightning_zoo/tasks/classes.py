"""A class for each recording and person."""

from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from lightning_zoo.evaluation.class_metrics import class_scores, score_columns
from lightning_zoo.evaluation.metrics import Scores
from lightning_zoo.measuring.traces import DECIMALS
from lightning_zoo.pictures.plots import plot_embeddings, plot_roc
from lightning_zoo.tasks.base import Predicted, Scorer, Tables, Task
from lightning_zoo.tasks.class_tables import Classification, by_subject, class_tables, decided, identities
from lightning_zoo.tasks.covariates import balance, covariate_scores
from zoo_data.corpora import FeatureTable, Manifest
from zoo_data.corpora.order import order_key
from zoo_data.corpus import Recording
from zoo_data.labels.spec import ClassSpec
from zoo_data.labels.stills import Stills, class_stills
from zoo_data.labels.videos import by_person
from zoo_data.modules import FaceCropDataModule
from zoo_data.modules.base import HeldOut
from zoo_data.store.crops import Crops
from zoo_data.system.terminal import some_of


class RecordingClassifier(Scorer, Protocol):
    def classify(self, recordings: Sequence[Stills]) -> list[Classification]:
        """One for each. Labels play no part."""


class ClassTask(ClassSpec, Task):
    data_module, has_activation_maps = FaceCropDataModule, True
    shown = ("auc", "accuracy", "sensitivity", "specificity", "f1")
    files: ClassVar = {
        "recordings": "predictions.csv",
        "subjects": "subjects.csv",
        "drivers": "drivers.csv",
        "embeddings": "embeddings.csv",
    }

    @property
    def granularities(self) -> list[str]:
        return ["recordings", "subjects", *["frames"] * bool(self.frames)]

    @property
    def scored_columns(self) -> list[str]:
        return ["label", "prediction", *score_columns(self.classes).values()]

    def scores(self, rows: pd.DataFrame, comparable: bool = True) -> Scores:
        return class_scores(rows, self.classes)

    def validation_rows(self, method: RecordingClassifier, recordings: Sequence[Stills]) -> pd.DataFrame:
        return class_tables(recordings, method.classify(recordings), self)["recordings"]

    def tables(self, method: RecordingClassifier, recordings: Sequence[Stills], held_out: HeldOut) -> Tables:
        found = method.classify(recordings)
        return class_tables(recordings, found, self) | {"embeddings": pd.DataFrame([own.embedding for own in found])}

    def details(self, tables: Tables, held_out: HeldOut, metrics: dict[str, Any], out: Path) -> None:
        recordings, metrics["notes"] = list(chain(*by_person(held_out.recordings))), _notes(tables)
        if held_out.known:
            scores = covariate_scores(held_out.known, recordings)
            metrics["covariates"] = {"balance": balance([*held_out.known, *recordings])}
            for name, own in [("recordings", scores), ("subjects", by_subject(tables["recordings"], scores))]:
                tables[name] = tables[name].join(decided(own, self.classes).add_prefix("covariate_"))
                metrics["covariates"][name] = class_scores(tables[name], self.classes, "covariate_")
        if self.columns:  # rows of features may have no names, so users match them with their table by position
            tables["recordings"] = tables["recordings"].iloc[np.argsort([own.recording.row for own in recordings])]
        tables["embeddings"] = identities(recordings).join(_principal_plane(tables["embeddings"].to_numpy()))
        plot_embeddings(tables["embeddings"], out / "pca.png")
        plot_roc({name: tables[name] for name in ("recordings", "subjects")}, self.classes, out / "roc.png")

    @property
    def reads_footage(self) -> bool:
        return not self.columns

    def recordings_in(self, table: Path) -> Sequence[Recording]:
        return FeatureTable(table, self.columns).unlabelled() if self.columns else Manifest(table).footage(posed=True)

    def predict(
        self,
        method: RecordingClassifier,
        recordings: Sequence[Recording],
        crops: Mapping[Recording, Crops],
        out: Path | None,
        **options: Any,
    ) -> Predicted:
        """Each recording's row with its person's beside it, and a line about each person."""
        usable, unfit = class_stills(recordings, crops, self)
        if not usable:
            return Predicted(pd.DataFrame(), [], unfit)
        order = sorted(range(len(usable)), key=lambda index: order_key(usable[index].recording))
        ordered = [usable[index] for index in order]
        tables = class_tables(ordered, method.classify(ordered), self)
        tables["recordings"] = tables["recordings"].iloc[np.argsort(order)].reset_index(drop=True)  # as they were given
        notes, people = _notes(tables), tables["subjects"]
        tables = {name: table.drop(columns="label", errors="ignore") for name, table in tables.items()}
        if out:
            self.write(tables, out)
        lines = [f"{row.subject}: class {row.prediction:g}, log-odds {row.score:+.2f}" for row in people.itertuples()]
        rows = tables["recordings"].join(tables["subjects"].set_index("subject").add_prefix("subject_"), on="subject")
        return Predicted(rows, [some_of(own, 50)[1:] for own in (lines, notes) if own], unfit)

    def predicted_files(self) -> tuple[str, ...]:
        return tuple(file for name, file in self.files.items() if name != "embeddings")

    def about(self) -> dict[str, Any]:
        return {"classes": self.classes}

    def describe_stills(self) -> str:
        return f"{self.frames}{' against neutral' * self.reference}"

    def network_input(self) -> tuple[int, str]:
        return (
            1 + self.reference,
            f"a key frame ({self.frames}){', then the neutral frame of its video' * self.reference}.",
        )

    def network_output(self) -> str:
        classes = ", ".join(f"{label:g}" for label in score_columns(self.classes))
        return f"float (batch, classes): log-odds of class {classes}. Average over a video, then over a person's tasks."


def _notes(tables: Tables) -> list[str]:
    people, labels = tables["subjects"], tables["recordings"].groupby("subject")["label"].nunique()
    lacking = people.loc[people["missing_tasks"] != "", ["subject", "missing_tasks"]].values
    mixed = [
        f"{name} has recordings of several classes, so counts by recording only" for name in labels.index[labels > 1]
    ]
    return [*(f"{name} is scored without: {missing}" for name, missing in lacking), *mixed]


def _principal_plane(embeddings: np.ndarray) -> pd.DataFrame:
    plane = np.zeros((len(embeddings), 2))
    if np.ptp(embeddings, axis=0).any():
        count = min(2, *embeddings.shape)
        plane[:, :count] = PCA(count, random_state=0).fit_transform(embeddings)
    return pd.DataFrame(plane, columns=["x", "y"]).round(DECIMALS)
