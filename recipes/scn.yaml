# Two slim SCN-style modules on landmarks and texture, for a laptop. It needs frame labels.
# --model.backbone pixels convolves the crops themselves, and --model.transfer_epochs 2 then adds the paper's transfer.
model:
  class_path: scn
  init_args:
    backbone: face
    modules: 2
    channels: 16
    frames: 32
    lr: 0.003
    weight_decay: 0.05
    # For pixels:
    first_stride: 3
    standardise: true
data:
  size: 48
  batch_size: 8
  steps_per_epoch: 60
  balance: 0.3
  augmentation: {rotate: 6, zoom: 0.08, shift: 0.04}  # of pixels, so not for the face backbone
trainer:
  max_epochs: 8
