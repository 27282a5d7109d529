"""Fill the crop store: each recording is decoded and cropped once, on all cores."""

import os
import signal
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ThreadPoolExecutor, wait
from dataclasses import astuple, dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import loky
import numpy as np
from filelock import FileLock

from zoo_data.corpus import Recording, Rendering
from zoo_data.errors import InputError, VideoError
from zoo_data.faces import CROP_VERSION, CropSettings, FaceCrop, crop_footage, require_detector
from zoo_data.faces.template import TEMPLATE
from zoo_data.store.crops import STORE_FORMAT, Crops, Origin, store_folder, write_crops
from zoo_data.system.cache import cache_path, fingerprint, is_lost_from_cache
from zoo_data.system.files import NO_ROOM, digest
from zoo_data.system.processes import end_with_parent, handing_on
from zoo_data.system.terminal import console, progress_bar
from zoo_data.system.threads import prefetched
from zoo_data.video import estimate_length, footage_files, is_image, read_frames

# Below this, starting worker processes takes longer than the work.
FEWEST_FRAMES_FOR_WORKERS = 2000
DRAWN_PIXELS = 128  # of a drawn face, for the landmarker


@dataclass(frozen=True)
class _Job:
    footage: Path | Rendering
    face: str
    fps: float | None
    settings: CropSettings
    identity: str
    path: Path

    def length(self) -> int:
        return self.footage.length if isinstance(self.footage, Rendering) else estimate_length(self.footage)

    def crops(self) -> Iterator[FaceCrop]:
        if isinstance(self.footage, Path):
            yield from crop_footage(self.footage, self.face, self.settings, self.fps)
            self._require_unchanged()
            return
        size = self.settings.size
        for frame, image in enumerate(self.footage.crops(size)):
            yield FaceCrop(frame / self.footage.fps, image, np.array([0, 0, size, size]), TEMPLATE * size)

    def origin(self) -> Origin:
        key = digest((self.identity, self.fps, self.settings.detector, self.settings.reader, CROP_VERSION))
        return Origin(key, self._pictures, self.face != "cropped" and isinstance(self.footage, Path))

    def _pictures(self) -> Iterator[np.ndarray]:
        if isinstance(self.footage, Rendering):
            yield from (cv2.cvtColor(image, cv2.COLOR_RGB2BGR) for image in self.footage.crops(DRAWN_PIXELS))
            return
        self._require_unchanged()
        yield from (frame.image for frame in read_frames(self.footage, reader=self.settings.reader, fps=self.fps))
        self._require_unchanged()

    def _require_unchanged(self) -> None:
        """Or what was found in it would be kept under another's name."""
        if _identity(self.footage, self.face) != self.identity:
            raise VideoError(f"{self.footage} has changed since the command began. Repeat the command.")

    def store(self, crops: Iterator[FaceCrop]) -> bool:
        """False if another process or thread has done so meanwhile."""
        with FileLock(self.path.with_suffix(".lock"), mode=0o600):
            if (stored := Crops.open(self.path, self.settings.size)) and stored.is_whole():
                return False
            write_crops(self.path, crops)
        return True

    def renew(self) -> None:
        store_folder()  # which may have been deleted
        if self.store(self.crops()):
            name = self.footage if isinstance(self.footage, Path) else "a synthetic video"
            console(stderr=True).print(f"The stored crops of {name} were damaged or gone, and have been made again.")


def footage_identity(recording: Recording) -> str:
    """The same for the same face in the same footage, wherever that is kept."""
    return _identity(recording.footage, recording.face)


def _identity(footage: Path | Rendering, face: str) -> str:
    if isinstance(footage, Rendering):
        return digest(footage)
    try:
        return digest((fingerprint(footage_files(footage)), face))
    except OSError as error:
        if error.errno in NO_ROOM or is_lost_from_cache(error):  # no fault of the video's
            raise
        raise VideoError(f"{footage} cannot be read: {error.strerror}. Check the path.") from None


def prepare_crops(recordings: Sequence[Recording], settings: CropSettings) -> list[Crops | VideoError]:
    """Each recording's crops, or the reason why it has none. One bad video does not stop the others."""
    store_folder()  # refuses one of another format

    def plan(recording: Recording) -> _Job | VideoError:
        try:
            identity = footage_identity(recording)
        except VideoError as error:
            return error
        footage = recording.footage
        untimed = isinstance(footage, Path) and (footage.is_dir() or is_image(footage))
        fps = float(recording.fps) if recording.fps and untimed else None
        key = digest((identity, fps, astuple(settings), CROP_VERSION, STORE_FORMAT))
        return _Job(footage, recording.face, fps, settings, identity, cache_path("crops", f"{key}.crops"))

    plans = list(prefetched(plan, recordings, loky.cpu_count()))
    jobs = {job.path: job for job in plans if isinstance(job, _Job)}
    stored = {path: crops for path in jobs if (crops := Crops.open(path, settings.size))}
    missing = [job for path, job in jobs.items() if path not in stored]
    if any(job.face != "cropped" for job in missing):
        require_detector(settings)
    # A worker would otherwise import from the working folder, which may be someone else's run.
    with handing_on(PYTHONSAFEPATH="1"):
        failures = _run_all(missing) if missing else {}

    def outcome(job: _Job) -> Crops | VideoError:
        crops = failures.get(job.path) or stored.get(job.path) or Crops.open(job.path, settings.size)
        if isinstance(crops, Crops):
            crops.renew, crops.origin = job.renew, job.origin()
        if crops is None:
            job.path.stat()  # raises if the cache has been deleted
        return crops or VideoError(f"{job.footage} has no frames. Check the file.")

    return [outcome(job) if isinstance(job, _Job) else job for job in plans]


def _run_all(jobs: list[_Job]) -> dict[Path, VideoError]:
    workers = min(loky.cpu_count(), len(jobs))
    if len(jobs) < 16 and all(isinstance(job.footage, Rendering) for job in jobs):
        workers = workers if sum(job.length() for job in jobs) > FEWEST_FRAMES_FOR_WORKERS else 1
    # loky never forks, which can hang after OpenCV has started threads, and needs no `__main__` guard.
    pool = loky.ProcessPoolExecutor(workers, initializer=partial(_start_worker, os.getpid())) if workers > 1 else None
    executor = pool or ThreadPoolExecutor(1)
    failures: dict[Path, VideoError] = {}
    waiting = iter(enumerate(jobs))
    running: dict[Future[None], _Job] = {}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, progress_bar() as bar:
        progress = np.memmap(Path(scratch) / "progress", np.float32, "w+", shape=len(jobs) + 1)
        line = bar.add_task(f"Cropping faces in {len(jobs)} recording{'s' * (len(jobs) > 1)}", total=len(jobs))
        try:
            while True:
                for slot, job in islice(waiting, 2 * workers - len(running)):
                    running[executor.submit(_run, job, str(progress.filename), slot)] = job
                if not running:
                    break
                for future in wait(running, 0.2, FIRST_COMPLETED).done:
                    job = running.pop(future)
                    try:
                        future.result()
                    except VideoError as error:
                        failures[job.path] = error
                bar.update(line, completed=float(progress[:-1].sum()))
        except BrokenExecutor:
            raise InputError(
                "A process that was cropping faces has died, perhaps for want of memory. The same command carries on, "
                "and LOKY_MAX_CPU_COUNT=2 makes it use two processes."
            ) from None
        finally:
            progress[-1] = 1
            executor.shutdown(cancel_futures=True) if pool is None else pool.shutdown()
        bar.update(line, completed=len(jobs))
    return failures


def _start_worker(parent: int) -> None:
    end_with_parent(parent)
    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C, and then sets the flag to stop


def _run(job: _Job, progress_file: str, slot: int) -> None:
    """Crop one recording. The file holds each job's share done, and last a flag that says to stop."""
    progress = np.memmap(progress_file, np.float32, "r+")

    def watched(length: int) -> Iterator[FaceCrop]:
        for done, crop in enumerate(job.crops()):
            if progress[-1]:
                raise InterruptedError
            progress[slot] = min(done / length, 1)
            yield crop

    job.store(watched(max(job.length(), 1)))
    progress[slot] = 1
