"""`lightning measure`, against nothing but its landmark network."""

import io
import tempfile
import zipfile

import numpy as np
from ai_edge_litert.interpreter import Interpreter

import lightning_zoo
from benchmarks.speed.faces import FRAMES, film
from benchmarks.speed.setting import Setting
from zoo_data.faces.landmarker import PIXELS, read_model

RUNS = 200


def bare_network(setting: Setting) -> float:
    network = zipfile.ZipFile(io.BytesIO(read_model())).read("face_landmarks_detector.tflite")
    interpreter = Interpreter(model_content=network, num_threads=1)
    interpreter.allocate_tensors()
    pixels = np.random.default_rng(0).random((1, PIXELS, PIXELS, 3), np.float32)
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], pixels)
    return setting.fastest(lambda: [interpreter.invoke() for _ in range(RUNS)], 3) / RUNS


def measure(setting: Setting) -> float:
    def run() -> None:
        with tempfile.TemporaryDirectory() as scratch:
            lightning_zoo.measure(film(setting, 360), out=scratch)

    return setting.fastest(run, 3) / FRAMES
