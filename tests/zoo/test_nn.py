import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torchvision.models import googlenet

from lightning_zoo.methods.pain.wsdaor import WSDAOR
from lightning_zoo.nn import pooling
from lightning_zoo.nn.backbones import build_backbone, per_frame
from lightning_zoo.nn.i3d import BLOCKS, I3D, ConvLayer, MaxPool
from lightning_zoo.nn.losses import domain_loss, reversal_strength, reverse_gradient, smoothed_labels
from lightning_zoo.nn.normalisation import DomainStatistics
from lightning_zoo.training.trainer import SyncBatchNorms
from zoo_data.errors import InputError


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("gaussian", [0.0009, 0.1368, 0.7245, 0.1368, 0.0009, 0]),
        ("gaussian_softmax", [0.1231, 0.1485, 0.3341, 0.1485, 0.1231, 0.1229]),
    ],
)
def test_soft_labels_of_level_two(kind, expected):
    assert WSDAOR(soft_labels=kind).soften(torch.tensor(2.0), 6).tolist() == pytest.approx(expected, abs=5e-5)


def test_uniform_smoothing_equals_torchs():
    logits, labels = torch.randn(5, 6), torch.tensor([0, 2, 5, 1, 1])
    ours = F.cross_entropy(logits, smoothed_labels(labels.float(), 6, 0.1))
    assert ours.item() == pytest.approx(F.cross_entropy(logits, labels, label_smoothing=0.1).item())


def test_pooling_sees_members_only():
    members = torch.tensor([[1, 1, 1, 1, 0], [1, 0, 0, 0, 0]]).bool()
    levels, strengths = torch.tensor([0, 3, 3, 1, 5]), torch.tensor([0.9, 0.4, 0.6, 0.9, 0.9])
    assert pooling.adaptive_weights(members, levels).tolist() == [[0, 0.5, 0.5, 0, 0], [1, 0, 0, 0, 0]]
    assert pooling.max_weights(members, levels, strengths).tolist() == [[0, 0, 1, 0, 0], [1, 0, 0, 0, 0]]
    assert pooling.attention_weights(members, torch.zeros(5)).tolist() == [[0.25] * 4 + [0], [1, 0, 0, 0, 0]]


def test_gradient_reversal_and_its_schedule():
    features = torch.tensor([1.5, -2.0], requires_grad=True)
    passed = reverse_gradient(features, 0.25)
    passed.sum().backward()
    assert passed.tolist() == [1.5, -2.0]
    assert features.grad.tolist() == [-0.25, -0.25]
    assert [reversal_strength(epoch / 50) for epoch in (0, 1, 10)] == pytest.approx([0, 0.10, 0.76], abs=0.005)


def test_domain_loss_skips_masked_frames():
    logits, mask = torch.tensor([[-2.0, 2.0], [9.0, -9.0]]), torch.tensor([True, False])
    assert domain_loss(logits, mask, 1).item() == pytest.approx(F.softplus(torch.tensor(-2.0)).item())


def test_the_full_i3d_has_the_published_size_and_shapes():
    with torch.device("meta"):
        network, x, shapes = I3D(), torch.empty(1, 3, 64, 224, 224), {}
    assert sum(parameter.numel() for parameter in network.parameters()) == 12_287_264
    for name, layer in network.layers.named_children():
        x = layer(x)
        shapes[name] = tuple(x.shape[1:])
    assert [shapes[name] for name in ("1a", "2c", "3c", "4f", "5c")] == [
        (64, 32, 112, 112),
        (192, 32, 56, 56),
        (480, 32, 28, 28),
        (832, 16, 14, 14),
        (1024, 8, 7, 7),
    ]


@pytest.mark.parametrize("frames", [1, 8, 13, 64])
def test_any_clip_length_gives_an_output_for_each_frame(frames):
    features = I3D(width=0.1).eval()(torch.rand(1, 3, frames, 35, 35))
    assert features.shape[1] == -(-frames // 8)
    assert per_frame(features, frames).shape[1] == frames


@pytest.mark.parametrize("size", [(6, 8, 8), (5, 7, 9), (1, 2, 3)])
@pytest.mark.parametrize(("kernel", "stride"), [(7, 2), (3, 2), (2, 2), (3, 1), (3, 4)])
def test_padding_equals_tensorflows_explicit_zeros(size, kernel, stride):
    x, padding = torch.rand(1, 2, *size), []
    for length in reversed(size):
        total = max((-(-length // stride) - 1) * stride + kernel - length, 0)
        padding += [total // 2, total - total // 2]
    padded, unit = F.pad(x, padding), ConvLayer(2, 3, (kernel,) * 3, (stride,) * 3).eval()
    torch.testing.assert_close(unit(x), unit.bn(unit.conv(padded)).relu())
    torch.testing.assert_close(MaxPool((kernel,) * 3, (stride,) * 3)(x), F.max_pool3d(padded, kernel, stride))


@pytest.fixture(scope="module")
def flat():
    torch.manual_seed(0)
    network = googlenet(init_weights=False, aux_logits=False).eval()
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            for tensor in (layer.weight, layer.running_var):
                nn.init.uniform_(tensor, 0.5, 2)
            nn.init.normal_(layer.bias, std=0.1)
            nn.init.normal_(layer.running_mean, std=0.1)
    return network


@torch.no_grad()
def test_an_inflated_block_sees_a_still_clip_as_googlenet_sees_the_picture(flat, tmp_path):
    torch.save(flat.state_dict(), tmp_path / "googlenet.pth")
    network = build_backbone("i3d", 224, tmp_path / "googlenet.pth").eval()
    pairs = {"2b": flat.conv2, "2c": flat.conv3, "3b": flat.inception3a, "4f": flat.inception4e, "5c": flat.inception5b}
    for name, block in pairs.items():
        picture = torch.rand(1, next(block.parameters()).shape[1], 4, 4)
        inflated = network.layers.get_submodule(name)(picture[:, :, None].expand(-1, -1, 3, -1, -1))
        torch.testing.assert_close(inflated[:, :, 1], block(picture), atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(network.layers[0].conv.weight.sum(dim=2), flat.conv1.conv.weight)


def test_a_kinetics_file_fills_every_unit(tmp_path):
    state = {"logits.conv3d.weight": torch.zeros(400, 1024, 1, 1, 1)}

    def add(name, inputs, outputs, kernel):
        state[f"{name}.conv3d.weight"] = torch.full((outputs, inputs, kernel, kernel, kernel), 7.0)
        state.update({f"{name}.bn.{key}": torch.full((outputs,), 7.0) for key in nn.BatchNorm3d(1).state_dict()})

    add("Conv3d_1a_7x7", 3, 64, 7), add("Conv3d_2b_1x1", 64, 64, 1), add("Conv3d_2c_3x3", 64, 192, 3)
    inputs = 192
    for block, (a, b, c, d, e, f) in BLOCKS.items():
        branches = {"0": (inputs, a, 1), "1a": (inputs, b, 1), "1b": (b, c, 3), "2a": (inputs, d, 1), "2b": (d, e, 3)}
        for branch, shape in (branches | {"3b": (inputs, f, 1)}).items():
            add(f"Mixed_{block}.b{branch}", *shape)
        inputs = a + c + e + f
    torch.save(state, tmp_path / "kinetics.pt")
    loaded = build_backbone("i3d", 224, tmp_path / "kinetics.pt").state_dict()
    assert all((tensor == 7).all() for tensor in loaded.values() if tensor.is_floating_point())
    with pytest.raises(InputError, match="full-width"):
        build_backbone("i3d", 224, tmp_path / "kinetics.pt", width=0.5)


@pytest.mark.parametrize("backbone", ["i3d", "resnet18"])
def test_wrong_weights_never_become_random_ones(backbone, tmp_path):
    torch.save({"other": torch.zeros(1)}, tmp_path / "other.pth")
    with pytest.raises(InputError, match="could not load"):
        build_backbone(backbone, 32, tmp_path / "other.pth")


@torch.no_grad()
def test_synchronising_batch_norms_keeps_timms_activations():
    backbone, clips = build_backbone("test_efficientnet", 32, "random").eval(), torch.rand(1, 3, 2, 32, 32)
    before = backbone(clips)
    torch.testing.assert_close(SyncBatchNorms().apply(backbone).eval()(clips), before, rtol=1e-4, atol=0)


def test_a_domains_statistics_are_kept_apart_without_turning_them_off():
    """SyncBatchNorm fails in mixed precision if it has no running statistics."""
    norm, source = nn.BatchNorm1d(1, momentum=1), DomainStatistics()
    with source.in_use(norm):
        assert norm.track_running_stats and norm.running_mean.dtype == torch.float32
        first = norm(torch.tensor([[4.0], [6.0]]))
    (first + norm(torch.tensor([[0.0], [2.0]]))).sum().backward()
    assert norm.running_mean.item() == 1
    with source.in_use(norm):
        assert norm.running_mean.item() == 5


def test_the_median_read_out_gives_each_soft_label_its_own_level():
    method, levels = WSDAOR(), torch.arange(6.0)
    assert method.decode(method.soften(levels, 6)).tolist() == levels.tolist()
    assert method.decode(torch.tensor([0.5, 0.5, 0])).item() == 0.5
    assert method.decode(torch.full((3,), torch.nan)).isnan()


def test_a_timm_backbone_loads_a_local_file(tmp_path):
    import timm

    saved = timm.create_model("resnet10t").state_dict()
    torch.save(saved, tmp_path / "resnet.pth")
    backbone = build_backbone("resnet10t", 32, tmp_path / "resnet.pth")
    assert torch.equal(backbone.model.conv1[0].weight, saved["conv1.0.weight"])
    assert backbone(torch.rand(2, 3, 5, 32, 32)).shape == (2, 5, backbone.features)
