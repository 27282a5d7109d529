"""The plug-in of the stored runs on stills. The smallest built-in backbone would take 1.5 MB for each."""

from torch import nn

from lightning_zoo import register_backbone


@register_backbone("two_layers")
class TwoLayers(nn.Sequential):
    features = 16

    def __init__(self, size, weights):
        first = nn.Conv2d(3, 4, 3, 2), nn.BatchNorm2d(4), nn.ReLU()
        super().__init__(*first, nn.Conv2d(4, 4, 3, 2), nn.ReLU(), nn.AdaptiveAvgPool2d(2), nn.Flatten())

    def forward(self, clips):
        return super().forward(clips.transpose(1, 2).flatten(0, 1)).unflatten(0, (len(clips), -1))
