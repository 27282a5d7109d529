"""Film a drawn face that moves as a test says, and put it in a crop file."""

import uuid
from dataclasses import replace

import numpy as np

from zoo_data.corpora.synthetic.camera import CLINIC, film
from zoo_data.corpora.synthetic.motion import AU, ease
from zoo_data.corpora.synthetic.people import Person
from zoo_data.corpora.synthetic.posing import TASKS, pose
from zoo_data.faces import FaceCrop
from zoo_data.store.crops import Crops, write_crops
from zoo_data.system.cache import cache_folder

ONCE = {1: 0, 1.4: 1, 2.2: 1, 2.6: 0, 4: 0}


def acted(course=ONCE, task="smile", strength=0.8, blinks=(), fps=15, size=64, sway=0.3):
    """Frames of an expression that eases between the {second: share} of `course`. Blinks are in seconds too."""
    rng, times = np.random.default_rng(1), np.arange(round(max(course) * fps)) / fps
    step, between = np.divmod(np.interp(times, list(course), range(len(course))), 1)
    units = pose(rng, TASKS[task], strength * np.interp(step + ease(between), range(len(course)), [*course.values()]))
    for blink in blinks:
        shut = ease(2 - abs(times - blink) / 0.07)[:, None]
        units[..., AU[43]] = np.maximum(units[..., AU[43]], shut)
    return list(film(rng, replace(CLINIC, sway=sway), Person.random(rng), units, size, fps, None))


def stored(images, fps=15):
    """None stands for a frame with no face."""
    path = cache_folder("crops") / f"{uuid.uuid4().hex}.crops"
    write_crops(path, (replace(FaceCrop.missing(frame / fps), image=image) for frame, image in enumerate(images)))
    return Crops.open(path, max((len(image) for image in images if image is not None), default=64))
