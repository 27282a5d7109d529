# WSDA with a slim I3D, for a laptop. recipes/paper/wsda.yaml has the paper's size.
model:
  class_path: wsda
  init_args:
    i3d_width: 0.25
    i3d_blocks: [3b, 4b]
    i3d_stem: [3, 5, 5]
    i3d_time_strides: [4, 1, 1]
    hidden: 64
    dropout: 0.1
    lr: 0.003
    weight_decay: 0.05
data:
  size: 48
  batch_size: 8
  source_batch_size: 4
  steps_per_epoch: 100
  augmentation: {rotate: 6, zoom: 0.08, shift: 0.04, gain: 0.3, tint: 0.1, lift: 0.05}
trainer:
  max_epochs: 8
