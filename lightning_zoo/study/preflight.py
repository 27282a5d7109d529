"""What would stop every job of an arm is found once, before any starts."""

from lightning_zoo.runs.folder import RunFolder
from lightning_zoo.runs.trainer import make_trainer
from lightning_zoo.study.arms import Variant, naming
from lightning_zoo.study.identity import corpora
from lightning_zoo.study.jobs import Job, Study
from zoo_data.cohort import Cohort
from zoo_data.errors import InputError
from zoo_data.opening import crop_recordings
from zoo_data.people import people_in, require_apart


def check(study: Study, *, here: bool) -> None:
    """`here` says that the jobs run on this machine, and not on a cluster."""
    for job in _samples(study):
        with naming(job.arm.name):
            _check(job, study, here)


def _check(job: Job, study: Study, here: bool) -> None:
    recipe, trainer = job.variant.recipe, job.variant.settings["trainer"]
    if here and trainer["num_nodes"] > 1:
        raise InputError("--trainer.num_nodes needs --slurm.")
    if here or trainer["accelerator"] in ("auto", "cpu"):  # a login node has no GPU to make a Trainer for
        make_trainer(recipe, RunFolder(study.out))
    recipe.config_init.logging.require_login()
    data = recipe.datamodule
    # `plan` sees one fold, and whoever is in the source would stop only those that hold them out.
    target, *sources = corpora(recipe)
    tested = {name for _, trial in study.rivals for name in trial.split["test"]}
    for source in sources:
        seen = people_in(recording for recording in source.recordings if recording.split != "test")
        held_out = people_in(recording for recording in target.recordings if recording.subject in tested)
        require_apart(held_out, "testing", seen, f"is in the source, {source.name}", data.distinct_people)
    data.val, data.test = job.trial.split["val"], job.trial.split["test"]
    data.plan(recipe.model.needs())
    data.require_divisible(job.variant.devices * trainer["num_nodes"])


def fetch(study: Study) -> None:
    """Crop faces on all cores and download weights, which jobs side by side would queue up for."""
    for job in _samples(study):
        recipe, data = job.variant.recipe, job.variant.recipe.datamodule
        with naming(job.arm.name):
            target, *sources = corpora(recipe)
            Cohort(target, job.trial.split).crop(data.crop).require_usable(data.skip_unusable)
            for source in sources:
                crop_recordings(source.recordings, data.crop)
            if not target.columns:
                recipe.model.fetch_weights(data.crop.size)


def _samples(study: Study) -> list[Job]:
    """One job for each variant that has work left."""
    first: dict[Variant, Job] = {}
    for job in study.jobs:
        if job.status == "waiting":
            first.setdefault(job.variant, job)
    return list(first.values())
