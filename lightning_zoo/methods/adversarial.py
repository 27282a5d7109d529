"""What WSDA and WSDA-OR share: one backbone under a source, a target and a domain head."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, Literal

import pandas as pd
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from lightning_zoo.methods.gradient import GradientMethod
from lightning_zoo.nn import pooling as pools
from lightning_zoo.nn.backbones import Weights, per_frame
from lightning_zoo.nn.losses import domain_loss, masked_mean, reversal_strength, reverse_gradient, squared_error
from lightning_zoo.nn.normalisation import DomainStatistics
from zoo_data.batch import Batch, Clips
from zoo_data.labels.spec import Needs
from zoo_data.labels.videos import Video
from zoo_data.system.options import OneOrMore, Share, as_list

Pooling = Literal["adaptive", "max", "attention"]
Block = Literal["3b", "3c", "4b", "4c", "4d", "4e", "4f", "5b", "5c"]
SOURCE, TARGET = 0, 1


class AdversarialMIL(GradientMethod):
    """A subclass says what its target head puts out and how that is compared with a label.

    Args:
        pooling: How a bag's frames become one output.
        adapt: With a source, train the backbone to hide from the domain head which domain a frame is from.
        backbone: face (landmarks and texture, measured from the person's calm face), mesh or hog (either alone),
            action_units, the paper's i3d, or a timm model, which sees each frame alone.
        weights: pretrained, random or a file. A pretrained I3D is an inflated GoogLeNet, and its file may hold a
            GoogLeNet or a Kinetics I3D. By default a timm model is pretrained and the I3D random.
        i3d_width: Share of the published I3D's channels.
        i3d_blocks: The Inception blocks to keep. By default all.
        i3d_stem: The first kernel, in time, height and width.
        i3d_time_strides: Of the stem, and of the pools before stages 4 and 5.
        i3d_space_strides: Of the stem and the four pools.
        i3d_momentum: Of its batch norms. A short training needs more, or their statistics lag.
        hidden: Units in the middle of each head.
        dropout: In each head.
        frame_losses: The source and domain losses are means over frames, as in the released code, or sums over a
            window's frames, as in the paper's equations. Sums need a far lower learning rate.
        source_weight: Factor on the source's squared error.
        domain_weight: Factor on the domain loss.
        reversal_epochs: Epochs over which gradient reversal grows to its full strength.
    """

    def __init__(
        self,
        pooling: Pooling = "adaptive",
        adapt: bool = True,
        backbone: str = "i3d",
        weights: Weights | None = None,
        i3d_width: PositiveFloat = 1.0,
        i3d_blocks: OneOrMore[Block] | None = None,
        i3d_stem: tuple[PositiveInt, PositiveInt, PositiveInt] = (7, 7, 7),
        i3d_time_strides: tuple[PositiveInt, PositiveInt, PositiveInt] = (2, 2, 2),
        i3d_space_strides: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt, PositiveInt] = (2, 2, 2, 2, 2),
        i3d_momentum: Share = 0.01,
        hidden: PositiveInt = 512,
        dropout: Share = 0.5,
        frame_losses: Literal["mean", "sum"] = "mean",
        source_weight: NonNegativeFloat = 1.0,
        domain_weight: NonNegativeFloat = 1.0,
        reversal_epochs: PositiveFloat = 50,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.pooling, self.adapt = pooling, adapt
        shape: dict[str, Any] = {
            "width": i3d_width,
            "blocks": i3d_blocks and as_list(i3d_blocks),
            "stem": i3d_stem,
            "momentum": i3d_momentum,
        }
        shape |= {"time_strides": i3d_time_strides, "space_strides": i3d_space_strides}
        self.choose_backbone(backbone, weights, pretrained=backbone != "i3d", **shape)
        self.hidden, self.dropout, self.summed = hidden, dropout, frame_losses == "sum"
        self.source_weight, self.domain_weight, self.reversal_epochs = source_weight, domain_weight, reversal_epochs

    @abstractmethod
    def target_outputs(self) -> int: ...

    @abstractmethod
    def activate(self, outputs: Tensor) -> Tensor:
        """The target head's outputs (..., channels) as the values that are pooled and compared."""

    @abstractmethod
    def rank(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """Each frame's whole level, and how strongly it holds it."""

    @abstractmethod
    def error(self, values: Tensor, labels: Tensor) -> Tensor:
        """The loss (...) of values (..., channels)."""

    @abstractmethod
    def decode(self, values: Tensor) -> Tensor:
        """Level numbers (...) from values (..., channels)."""

    def needs(self) -> Needs:
        return replace(super().needs(), source=True, unlabelled_target=self.adapt)

    def fetch_weights(self, size: int) -> None:
        self.make_backbone(size, fresh=True)

    def build(self) -> None:
        task = self.task
        self.backbone = self.make_backbone(task.crop.size, fresh=self.fresh)
        self.source_statistics = DomainStatistics()
        features, hidden = self.backbone.features, self.hidden

        def head(outputs: int) -> nn.Module:
            return nn.Sequential(nn.Dropout(self.dropout), nn.Linear(features, hidden), nn.Linear(hidden, outputs))

        # Only the heads that this scenario trains, since DDP refuses parameters that get no gradient.
        self.target_head = head(self.target_outputs()) if task.supervision != "none" else None
        self.source_head = head(1) if task.source else None
        self.domain_head = self.attention = None
        if task.source and self.adapt:
            layers = nn.Linear(features, hidden), nn.ReLU(), nn.Dropout(self.dropout), nn.Linear(hidden, 2)
            self.domain_head = nn.Sequential(*layers)
        if task.is_weak and self.pooling == "attention" and task.labelling.label_means == "highest":
            self.attention = pools.GatedAttention(features)

    def describe(self) -> str:
        adapting = "with adaptation" if self.domain_head else "no adaptation"
        return f"{self.describe_backbone(self.backbone_name, self.weights)}, {super().describe()}, {adapting}"

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        losses, confusions = {}, []
        domains = {domain: clips for domain, clips in [(SOURCE, batch.source), (TARGET, batch.target)] if clips}
        frames = self.task.window if self.summed else 1
        all_clips = sum(len(clips.mask) for clips in domains.values())
        for (domain, clips), features in zip(domains.items(), self._features(domains), strict=True):
            if domain == SOURCE:
                assert self.source_head is not None and clips.frame_labels is not None
                levels = _frames(self.source_head, features, clips)[..., 0]
                losses["source"] = self.source_weight * frames * squared_error(levels, clips.frame_labels)
            elif self.target_head:
                losses["target"] = self._target_loss(features, clips)
            if self.domain_head:
                strength = reversal_strength(self.epochs_done / self.reversal_epochs)
                logits = _frames(self.domain_head, reverse_gradient(features, strength), clips)
                share = len(clips.mask) / all_clips if self.summed else 1  # the paper averages over both domains' clips
                confusions.append(share * frames * domain_loss(logits, clips.mask, domain))
        if confusions:
            losses["domain"] = self.domain_weight * torch.stack(confusions).sum()
        return losses

    def _features(self, domains: dict[int, Clips]) -> Sequence[Tensor]:
        """Batch statistics of its own adapt a domain too, so without adaptation both share one pass."""
        inputs = {domain: self.inputs(clips) for domain, clips in domains.items()}
        if not self.domain_head:
            together = torch.cat(list(inputs.values())) if len(inputs) > 1 else next(iter(inputs.values()))
            return self.backbone(together).split([len(own) for own in inputs.values()])
        with self.source_statistics.in_use(self.backbone):
            source = self.backbone(inputs[SOURCE])
        return source, self.backbone(inputs[TARGET])

    def validation_rows(self, recordings: Sequence[Video]) -> pd.DataFrame:
        of_source = self.domain_head and not self.target_head  # whose people validate when the target has no labels
        with self.source_statistics.in_use(self.backbone) if of_source else nullcontext():
            return super().validation_rows(recordings)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        checkpoint["source_statistics"] = self.source_statistics.kept

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_load_checkpoint(checkpoint)
        self.source_statistics.kept = checkpoint.get("source_statistics", {})

    def _target_loss(self, features: Tensor, clips: Clips) -> Tensor:
        assert self.target_head is not None and clips.bags is not None
        outputs = _frames(self.target_head, features, clips)
        if (labels := clips.frame_labels) is not None:
            return masked_mean(self.error(self.activate(outputs), labels.nan_to_num()), labels.isfinite())
        bags, outputs = clips.bags, outputs.flatten(0, 1)
        if self.attention:
            # The head is linear, so pooling its outputs is the same as running it on pooled features.
            weights = pools.attention_weights(bags.members, _frames(self.attention, features, clips).flatten())
            pooled = self.activate(pools.pool(weights, outputs))
        else:
            values = self.activate(outputs)
            pooled = pools.pool(self._pooling_weights(bags.members, values), values)
        return (bags.weights * self.error(pooled, bags.labels)).sum()

    def _pooling_weights(self, members: Tensor, values: Tensor) -> Tensor:
        if self.task.labelling.label_means == "overall":
            return pools.mean_weights(members)
        levels, strengths = self.rank(values)
        if self.pooling == "max":
            return pools.max_weights(members, levels, strengths)
        return pools.adaptive_weights(members, levels)

    def score(self, clips: Clips) -> Tensor:
        features = self.backbone(self.inputs(clips))
        if self.target_head:
            return self.decode(self.activate(_frames(self.target_head, features, clips)))
        assert self.source_head is not None
        return _frames(self.source_head, features, clips)[..., 0]


def _frames(head: nn.Module, features: Tensor, clips: Clips) -> Tensor:
    return per_frame(head(features), clips.mask.shape[1])
