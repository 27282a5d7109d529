# WSDA with a slim I3D, for a laptop. recipes/paper/wsda.yaml has the paper's size.
model:
  class_path: wsda
  init_args:
    standardise: true
    i3d_width: 0.375
    i3d_blocks: [3b]
    i3d_stem: [3, 5, 5]
    i3d_time_strides: [4, 1, 1]
    i3d_momentum: 0.05
    hidden: 64
    dropout: 0.1
    lr: 0.008
    weight_decay: 0.05
data:
  size: 48
  span: 96
  batch_size: 4
  source_batch_size: 4
  fewest_steps_per_epoch: 40
  balance: 0.7
  augmentation: {rotate: 6, zoom: 0.08, shift: 0.04}
trainer:
  max_epochs: 13
logging:
  csv: true
  wandb: null  # offline, unless WANDB_MODE says otherwise
