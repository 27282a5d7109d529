# An SCN-style network of two slim modules, for a laptop. It needs frame labels.
# --model.transfer_epochs 2 adds the transfer from a pretrained 2D network, which is a download.
model:
  class_path: scn
  init_args:
    backbone: face
    modules: 2
    channels: 16
    first_stride: 3
    frames: 16
    standardise: true
    lr: 0.006
    weight_decay: 0.05
data:
  size: 48
  batch_size: 6
  steps_per_epoch: 100
  balance: 0.5
  augmentation: {rotate: 6, zoom: 0.08, shift: 0.04}
trainer:
  max_epochs: 9
