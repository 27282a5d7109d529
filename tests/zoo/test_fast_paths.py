import pkgutil

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from benchmarks.speed.curves import Curve, race
from benchmarks.speed.jobs import JOBS
from benchmarks.speed.stock_i3d import StockI3D
from lightning_zoo.nn.convolution import convolve
from lightning_zoo.nn.i3d import I3D
from lightning_zoo.nn.i3d_weights import load_i3d_weights
from lightning_zoo.nn.normalisation import standardise
from zoo_data.corpus import Recording
from zoo_data.faces import FaceCrop
from zoo_data.labels.videos import Video
from zoo_data.sampling.augmentation import Augmentation
from zoo_data.sampling.clips import Decoded, Stretch, load_clips
from zoo_data.store.crops import Crops, write_crops
from zoo_data.video.warping import apply_augmentation, warp_on_device, warp_on_host


def test_the_i3d_equals_a_stock_one_in_outputs_statistics_and_gradients():
    torch.manual_seed(0)
    # In double precision, because rounding now and then flips a ReLU or a pool's winner.
    stock, ours = StockI3D().double(), I3D().double()
    load_i3d_weights(ours, stock.state_dict())
    clips = torch.rand(2, 3, 10, 33, 22).double()
    expected, features = stock(clips), ours(clips)
    torch.testing.assert_close(features, expected)

    direction = torch.randn_like(features)
    expected.backward(direction), features.backward(direction)
    gradients = {name: parameter.grad for name, parameter in ours.named_parameters()} | dict(ours.named_buffers())
    gradients = {name: tensor.clone() for name, tensor in gradients.items() if tensor.is_floating_point()}
    load_i3d_weights(ours, stock.state_dict() | {name: parameter.grad for name, parameter in stock.named_parameters()})
    torch.testing.assert_close(gradients, {name: ours.state_dict()[name] for name in gradients})


@pytest.mark.parametrize("frames", [1, 4, 7])
@pytest.mark.parametrize("kernel", [1, 3])
def test_convolutions_equal_torchs_and_stay_channels_last(frames, kernel):
    x = torch.randn(2, frames, 5, 6, 8).movedim(-1, 1).requires_grad_()
    weight = (torch.randn(16, 8, kernel, kernel, kernel) / 10).requires_grad_()
    ours, expected = convolve(x, weight, (1, 1, 1), [kernel // 2] * 3), F.conv3d(x, weight, padding="same")
    direction = torch.randn_like(expected)
    results = [(y, *torch.autograd.grad(y, (x, weight), direction)) for y in (ours, expected)]
    torch.testing.assert_close(*results, atol=2e-4, rtol=1e-4)
    assert ours.stride(1) == 1


def test_augmentation_is_the_same_on_host_and_device():
    rng, augmentation = np.random.default_rng(0), Augmentation(rotate=20, zoom=0.2, shift=0.2, tint=0.3, lift=0.1)
    draws = torch.from_numpy(np.stack([augmentation.draw(rng) for _ in range(6)]))
    frames, affines = torch.from_numpy(rng.integers(96, 160, (6, 2, 24, 24, 3), np.uint8)), draws[:, :6].view(-1, 2, 3)
    warped = warp_on_device(frames, affines)
    # OpenCV 4 rounds positions to 1/32 of a pixel.
    torch.testing.assert_close(warp_on_host(frames, affines), warped, atol=2, rtol=0)
    gains, lift = draws[:, None, None, None].split([6, 3, 1], dim=-1)[1:]
    expected = (warped / 255 * gains + lift).clamp(0, 1).movedim(-1, 1)
    torch.testing.assert_close(apply_augmentation(frames, draws), expected, atol=0.01, rtol=0)


def test_standardising_treats_each_clip_and_colour_alone():
    clips = torch.rand(2, 3, 1, 5, 7) * torch.rand(2, 3, 1, 1, 1)
    spread, mean = torch.std_mean(clips, dim=(2, 3, 4), correction=0, keepdim=True)
    torch.testing.assert_close(standardise(clips), 0.5 + 0.25 * (clips - mean) / (spread + 0.02))


def test_clips_from_memory_equal_those_from_the_store(tmp_path):
    images, path = np.random.default_rng(0).integers(256, size=(9, 16, 16, 3), dtype=np.uint8), tmp_path / "crops"
    crops = [
        FaceCrop(n / 25, None if n == 4 else image, np.zeros(4), np.zeros((5, 2))) for n, image in enumerate(images)
    ]
    write_crops(path, crops)
    video = Video.of(Recording("v", "s", path), Crops.open(path, 16), 25)
    stretches, decoded = [Stretch(video, range(2, 7))], Decoded([video])
    expected = load_clips(stretches, 8).frames
    load_clips(stretches, 8, decoded).frames.zero_()  # as augmentation on the host writes into a clip
    path.unlink()
    assert torch.equal(load_clips(stretches, 8, decoded).frames, expected)


def test_the_benchmark_names_functions_that_exist():
    names = {name for job in JOBS.values() for name in (job.baseline, job.ours, job.prepare) if name}
    assert all(callable(pkgutil.resolve_name(f"benchmarks.speed.{name}")) for name in names)


def test_a_race_ends_at_the_best_score_that_both_reach():
    test = {"pcc": None, "icc31": 0.5, "mae": 1.0}
    windows, spans = Curve(0, [(10, 0.9), (20, 0.6), (30, 0.7)], test), Curve(0, [(4, 0.7), (8, 0.55), (12, 0.3)], test)
    assert race([windows], [spans])[:2] == (20, 8)
