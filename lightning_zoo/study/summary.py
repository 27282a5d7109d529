"""A finished study's leaderboard, in the terminal and as a W&B run."""

from dataclasses import replace

import pandas as pd
from rich.table import Table

from lightning_zoo.study.jobs import Study
from zoo_data.system.files import digest
from zoo_data.system.terminal import console

SCORES_IN_TERMINAL, SCORES_IN_PLOTS = 2, 4


def score_names(results: pd.DataFrame) -> list[str]:
    """The one that ranks comes first."""
    names = [name for name in results.columns if f"{name}_low" in results and results[name].notna().any()]
    return sorted(names, key=lambda name: name != results["ranked_by"].iloc[0])


def print_leaderboard(results: pd.DataFrame) -> None:
    if not (names := score_names(results)[:SCORES_IN_TERMINAL]):
        return
    table = Table("arm", "supervision", *(f"{name} (95 %)" for name in names), box=None, pad_edge=False)
    # Bags may have a constant of their own, which has no score by frame.
    for row in results[results["scored_by"] == results["scored_by"].iloc[0]].to_dict("records"):
        scored = row["status"] in ("finished", "baseline")
        cells = [_with_interval(row, name) for name in names] if scored else [row["status"]]
        table.add_row(row["arm"], row["supervision"], *cells)
    console().print()
    console().print(table)


def _with_interval(row: dict, name: str) -> str:
    score, low, high = row[name], row[f"{name}_low"], row[f"{name}_high"]
    if pd.isna(score):
        return "undefined"
    return f"{score:z.3f}" + ("" if pd.isna(low) else f" ({low:z.2f} to {high:z.2f})")


def log_leaderboard(study: Study, results: pd.DataFrame) -> None:
    """One run in the study's group for each leaderboard that it has had."""
    logging = replace(study.jobs[0].variant.recipe.config_init.logging, group=study.group, tags=["summary"])
    names = score_names(results)
    # Named columns only, since others may describe the data in its owner's words.
    shared = ["arm", "method", "supervision", "rank", "training_seconds"]
    table = results[shared + [name + end for name in names for end in ("", "_low", "_high")]]
    folder = study.out / "logs" / f"summary-{digest((logging.mode, table.to_csv()))[:12]}"
    if logging.mode == "disabled" or not names or (folder / "logged").exists():
        return
    import plotly.express
    import wandb

    def plot(name: str) -> wandb.Plotly:
        above, below = table[f"{name}_high"] - table[name], table[name] - table[f"{name}_low"]
        figure = plotly.express.scatter(table, name, "arm", color="supervision", error_x=above, error_x_minus=below)
        return wandb.Plotly(figure)

    config = {"synthetic": any(job.metrics.get("synthetic") for job in study.jobs)}
    with logging.start_run(folder, "summary", "summary", config) as run:
        plots = {f"plots/{name}": plot(name) for name in names[:SCORES_IN_PLOTS]}
        run.log({"leaderboard": wandb.Table(dataframe=table.astype({"rank": float}))} | plots)
    (folder / "logged").touch()
