"""What would stop every job of an arm is found once, before any starts."""

from lightning_zoo.runs.folder import RunFolder
from lightning_zoo.study.arms import Variant, naming
from lightning_zoo.study.identity import corpora
from lightning_zoo.study.jobs import Job, Study
from lightning_zoo.training.trainer import make_trainer
from zoo_data.corpus import PARTS
from zoo_data.errors import InputError
from zoo_data.splits.corpus import SplitCorpus, require_none_unusable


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
    _require_apart(job, study, cropping=False)
    data.val, data.test = job.trial.split["val"], job.trial.split["test"]
    data.plan(recipe.model.needs(), job.variant.devices * trainer["num_nodes"])


def fetch(study: Study) -> None:
    """Crop faces on all cores and download weights, which jobs side by side would queue up for."""
    for job in _samples(study):
        recipe, data = job.variant.recipe, job.variant.recipe.datamodule
        with naming(job.arm.name):
            if not _require_apart(job, study, cropping=True).description.columns:
                recipe.model.fetch_weights(data.crop.size)


def _require_apart(job: Job, study: Study, *, cropping: bool) -> SplitCorpus:
    """A job sees one fold, and a leak would stop only those that it runs through. Returns the target."""
    recipe, data = job.variant.recipe, job.variant.recipe.datamodule
    corpus, *sources = corpora(recipe)
    splits = list({repr(trial.split): trial.split for _, trial in study.rivals}.values())
    # Here a person is in each part that any fold has them in.
    target = SplitCorpus(corpus, {part: sorted({name for split in splits for name in split[part]}) for part in PARTS})
    target = target.crop(data.crop) if cropping else target
    if not corpus.expects_unusable:
        require_none_unusable(corpus, target.problems, data.skip_unusable)
        target.require_no_copies(splits)
    for source in sources:
        whole = SplitCorpus.whole(source, "train")
        seen = (whole.crop(data.crop) if cropping else whole).people("train")
        for part in ("test", "val"):
            target.require_unseen(part, seen, f"is in the source, {source.name}", data.distinct_people)
    return target


def _samples(study: Study) -> list[Job]:
    """One job for each variant that has work left."""
    first: dict[Variant, Job] = {}
    for job in study.jobs:
        if job.status == "waiting":
            first.setdefault(job.variant, job)
    return list(first.values())
