# WSDA-OR on landmarks and texture, for a laptop. recipes/paper/wsdaor.yaml has the paper's network.
model:
  class_path: wsdaor
  init_args:
    backbone: face
    hidden: 64
    dropout: 0.1
    lr: 0.003
    weight_decay: 0.05
    # For --model.backbone i3d, a slim one:
    standardise: true
    i3d_width: 0.375
    i3d_blocks: [3b]
    i3d_stem: [3, 5, 5]
    i3d_time_strides: [4, 1, 1]
    i3d_momentum: 0.05
data:
  size: 48
  span: 96
  batch_size: 8
  source_batch_size: 4
  fewest_steps_per_epoch: 60
  balance: 0.3
  augmentation: {rotate: 6, zoom: 0.08, shift: 0.04}  # of pixels, so not for the face backbone
trainer:
  max_epochs: 8
logging:
  csv: true
  wandb: null  # offline, unless WANDB_MODE says otherwise
