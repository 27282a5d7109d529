"""Deep Pain: a CNN trained on single frames, then frozen under an LSTM."""

from typing import Annotated, Any

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from lightning_zoo.methods.gradient import GradientMethod
from lightning_zoo.nn.backbones import Weights
from lightning_zoo.nn.losses import squared_error
from lightning_zoo.registry import register
from zoo_data.batch import Batch, Clips
from zoo_data.errors import InputError
from zoo_data.system.options import Share


@register(
    "cnn_lstm",
    paper="Rodriguez et al. 2017",
    supervision=("frame",),
    departures="Any timm model stands in for VGG-Face; the LSTM's size and training are our own.",
)
class CNNLSTM(GradientMethod):
    """Both stages regress the level by squared error, on as many frames with pain as without.

    Args:
        backbone: A timm model; or face, mesh or hog, which read features measured from the person's calm face.
        weights: For a timm model: pretrained (the default), random or a file.
        cnn_share: Share of the steps before the CNN is frozen.
        history: Frames that the LSTM reads to score the last of them.
        hidden: Units of the LSTM.
        dropout: Before the LSTM's output.
        frames_per_clip: Frames that a training step draws, on average, from each clip.
    """

    def __init__(
        self,
        backbone: str = "vgg16",
        weights: Weights | None = None,
        cnn_share: Annotated[float, Field(gt=0, lt=1)] = 0.7,
        history: PositiveInt = 16,
        hidden: PositiveInt = 256,
        dropout: Share = 0.5,
        frames_per_clip: PositiveInt = 8,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.choose_backbone(backbone, weights, pretrained=True)
        self.cnn_share = cnn_share
        self.history, self.hidden, self.dropout, self.frames_per_clip = history, hidden, dropout, frames_per_clip

    def fetch_weights(self, size: int) -> None:
        self.make_backbone(size, fresh=True)

    def build(self) -> None:
        size = self.task.crop.size
        self.backbone = self.make_backbone(size, fresh=self.fresh)
        if not self.feature_options and self.backbone.eval()(torch.zeros(1, 3, 8, size, size)).shape[1] != 8:
            raise InputError("cnn_lstm needs a --model.backbone with features for every frame, such as resnet18.")
        self.backbone.train()
        self.frame_head = nn.Linear(self.backbone.features, 1)
        self.lstm = nn.LSTM(self.backbone.features, self.hidden, batch_first=True)
        self.head = nn.Sequential(nn.Dropout(self.dropout), nn.Linear(self.hidden, 1))

    def describe(self) -> str:
        return f"{self.describe_backbone(self.backbone_name, self.weights)}, {super().describe()}, no adaptation"

    def in_last_stage(self) -> bool:
        return self.global_step >= int(self.cnn_share * self.trainer.estimated_stepping_batches)

    def resting(self) -> list[nn.Module]:
        return [self.backbone, self.frame_head] if self.in_last_stage() else []

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        clips = batch.target
        assert clips is not None and clips.frame_labels is not None
        drawn = balanced_draw(clips.frame_labels.flatten(), self.frames_per_clip * len(clips.mask))
        labels, losses = clips.frame_labels.flatten()[drawn], {}
        if self.in_last_stage():
            with torch.no_grad():
                histories = self._histories(self.backbone.eval()(self.inputs(clips)))[drawn]
        else:
            time = 1 if self.feature_options else 2
            stills = self.inputs(clips).movedim(time, 1).flatten(0, 1)[drawn].unsqueeze(time)
            features = self.backbone(stills)
            losses["cnn"] = squared_error(self.frame_head(features).flatten(), labels)
            # Meanwhile the LSTM practises on stills, which gives the short second stage a start.
            histories = features.detach().expand(-1, self.history, -1)
        return losses | {"lstm": squared_error(self._read(histories), labels)}

    def _histories(self, features: Tensor) -> Tensor:
        """(clips, frames, features) -> (clips * frames, history, features), repeating a clip's first frame."""
        back = torch.arange(1 - self.history, 1, device=features.device)
        frames = torch.arange(features.shape[1], device=features.device)
        return features[:, (frames[:, None] + back).clamp(min=0)].flatten(0, 1)

    def _read(self, histories: Tensor) -> Tensor:
        with torch.autocast(histories.device.type, enabled=False):  # not every CPU has a half-precision LSTM
            return self.head(self.lstm(histories.float())[0][:, -1]).flatten()

    def score(self, clips: Clips) -> Tensor:
        return self._read(self._histories(self.backbone(self.inputs(clips)))).view(clips.mask.shape)


def balanced_draw(levels: Tensor, count: int) -> Tensor:
    """Indices of labelled frames, with and without pain equally often where both occur."""
    kinds = torch.stack([levels < 0.5, levels >= 0.5])
    chances = (kinds / kinds.sum(dim=1, keepdim=True).clamp(min=1)).sum(dim=0)
    return torch.multinomial(chances + (chances.sum() == 0), count, replacement=True)
