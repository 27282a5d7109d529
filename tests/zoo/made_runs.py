"""Run and study folders with drawn predictions, whose true quality a test chooses."""

import json

import numpy as np
import pandas as pd
import yaml

from lightning_zoo.evaluation.class_metrics import class_scores, score_columns, unit_scores
from lightning_zoo.evaluation.metrics import scored_rows, table_scores
from lightning_zoo.runs.files import write_csv, write_json
from zoo_data.scale import Scale

PEOPLE = tuple(f"p{number}" for number in range(12))
TASKS = ("smile", "frown", "surprise")


def own_draws(*names):
    return np.random.default_rng(list(repr(names).encode()))


def intensity_run(folder, people=PEOPLE, noise=0.3, *, frames=40, videos=2, window=20, change=None, **about):
    """`change` alters the table of frames before anything is made of it."""
    tables = []
    for person in people:
        for take in range(videos):
            truth, guess, frame = own_draws(person, take), own_draws(person, take, folder.parts[-2:]), np.arange(frames)
            episode = np.exp(-(((frame / frames - truth.uniform(0.3, 0.7)) / 0.15) ** 2))
            label = np.round(truth.uniform(2, 5) * episode)
            error = noise * (guess.normal(size=frames) + guess.normal(0, 0.5))
            columns = {
                "subject": person,
                "video": f"{person}_{take}.mp4",
                "frame": frame,
                "time": frame / 25,
                "face": 1,
            }
            tables.append(pd.DataFrame(columns | {"label": label, "prediction": np.clip(label + error, 0, 5).round(6)}))
    table = pd.concat(tables, ignore_index=True)
    windows = table.groupby(["subject", "video", table["frame"] // window])
    bags = windows.agg(
        start=("time", "min"), end=("time", "max"), label=("label", "max"), prediction=("prediction", "max")
    )
    tables = {"frames": change(table) if change else table, "bags": bags.reset_index().drop(columns="frame")}
    scale = Scale.parse(about.setdefault("scale", "0:5")) if about.pop("shared_scale", True) else None
    scores = {
        level: {"count": len(scored_rows(own)), "pooled": table_scores(own, scale), "baseline": {"value": 0}}
        for level, own in tables.items()
        if len(scored_rows(own))
    }
    files = {"predictions.csv": tables["frames"], "bags.csv": tables["bags"]}
    return _write(folder, files, {"kind": "intensity", "supervision": "window", "people": len(people)} | scores | about)


def class_run(folder, people=PEOPLE, noise=0.5, *, classes=(0, 1), label_of=None, **about):
    """With covariates, embeddings and drivers. A person's class follows from the last character of their name."""
    rng, columns = own_draws(folder.parts[-2:]), score_columns(classes)
    label_of = label_of or (lambda person, _: classes[ord(person[-1]) % len(classes)])
    rows = [(person, f"{person}_{task}.mp4", task, label_of(person, task)) for person in people for task in TASKS]
    table = pd.DataFrame(rows, columns=["subject", "video", "task", "label"])
    for label, column in columns.items():
        own = np.repeat(rng.normal(size=len(people)), len(TASKS)) + rng.normal(size=len(table))
        table[column] = 2 * (table["label"] == label) - 1 + noise * own
        table[f"covariate_{column}"] = [own_draws(person, label).normal() for person in table["subject"]]
    subjects = table.groupby("subject").mean(numeric_only=True).reset_index()
    subjects["label"] = subjects["label"].where(table.groupby("subject")["label"].nunique().to_numpy() == 1)
    scores = {}
    for level, own in {"recordings": table, "subjects": subjects}.items():
        for prefix in ("", "covariate_"):
            found = own[[prefix + column for column in columns.values()]].to_numpy()
            winner = (found[:, 0] > 0).astype(int) if len(classes) == 2 else found.argmax(axis=1)
            own[f"{prefix}prediction"], own[f"{prefix}score"] = np.array(classes)[winner], found.max(axis=1)
        if count := int(own["label"].count()):
            scores[level] = {"count": count, "pooled": class_scores(own, classes), "baseline": {"value": classes[0]}}
    drivers = table[["subject", "task"]].assign(measure="speed", value=1.5, contribution=table["score"] / len(TASKS))
    files = {
        "predictions.csv": table,
        "subjects.csv": subjects,
        "embeddings.csv": table.iloc[:, :4].assign(x=table["score"], y=rng.normal(size=len(table))),
        "drivers.csv": drivers,
    }
    balance = {"age": {f"{label}": f"mean {60 + label}" for label in classes}}
    kind = {"kind": "classes", "supervision": "recording", "classes": classes, "covariates": {"balance": balance}}
    return _write(folder, files, kind | {"people": len(people)} | scores | about)


def unit_run(folder, people=PEOPLE, noise=0.5, **about):
    """Nobody shows AU25."""
    index = pd.MultiIndex.from_product([people, range(20), ["AU4", "AU12", "AU25"]], names=["subject", "frame", "unit"])
    table = index.to_frame(index=False).assign(video="posed.mp4")
    table["label"] = (
        np.concatenate([own_draws(person).random(60) < 0.3 for person in people]) & (table["unit"] != "AU25")
    ) * 1
    table["score"] = table["label"] + noise * own_draws(folder.parts[-2:]).normal(size=len(table))
    frames = {"count": 20 * len(people), **unit_scores(table), "baseline": {"value": 0}}
    kind = {"kind": "units", "supervision": "frame", "people": len(people), "frames": frames}
    return _write(folder, {"predictions.csv": table}, kind | about)


def _write(folder, tables, metrics):
    (folder / "logs/version_0").mkdir(parents=True)
    for name, table in tables.items():
        write_csv(table, folder / name)
    metrics = {
        "format": 1,
        "method": folder.name,
        "variant": "tiny, 32 px, no adaptation",
        "source": None,
        "tested_on": "ward/manifest.csv",
        "synthetic": False,
        "training_seconds": 12.5,
        "validation": {"monitor": "val/macro_mae", "mode": "min", "score": own_draws(folder.parts[-2:]).random()},
        "config": {"model": {"class_path": "any", "init_args": {"lr": 0.1}}, "data": {"size": 32}},
    } | metrics
    (folder / "config.yaml").write_text(yaml.safe_dump(metrics.pop("config")))
    write_json(folder / "metrics.json", metrics)
    epochs = np.arange(20)
    loss = 1 / (epochs + 1) + own_draws(folder.parts[-2:]).random(20) / 10
    curves = pd.DataFrame({"epoch": epochs, "step": 40 * epochs, "train/loss": loss, "val/macro_mae": 0.5 + loss})
    curves.to_csv(folder / "logs/version_0/metrics.csv", index=False)
    return folder


def study(folder, arms, people=PEOPLE, folds=2, seeds=1, make=intensity_run, name="a study"):
    """`arms` gives each name the options of `make`. Its `sweep` gives each value more, and the first is chosen."""
    jobs = []
    for number, (arm, options) in enumerate(arms.items()):
        options = dict(options)
        sweep = options.pop("sweep", {None: {}})
        for position, (value, more) in enumerate(sweep.items()):
            for seed, fold in np.ndindex(seeds, folds):
                path = f"runs/arm{number}-{position}/fold{fold}-seed{seed}"
                make(folder / path, people[fold::folds], **{"method": arm} | options | more)
                swept = None if value is None else {"option": "data.window", "value": value}
                job = {"arm": arm, "fold": fold, "repeat": 0, "seed": seed, "path": path, "sweep": swept}
                jobs.append(job | {"chosen": position == 0, "status": "finished"})
    write_json(folder / "study.json", {"format": 1, "name": name, "runs": jobs})
    return folder


def edit_json(path, change):
    content = json.loads(path.read_bytes())
    change(content)
    write_json(path, content)
