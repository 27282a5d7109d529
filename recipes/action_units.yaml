# Action units with the paper's ResNet-7, for a laptop. recipes/paper/action_units.yaml has the paper's size.
model:
  class_path: action_units
  init_args:
    backbone: resnet7
    standardise: true
    graded: true
    lr: 0.004
data:
  size: 64
  batch_size: 32
  steps_per_epoch: 80
  augmentation: {flip: 0.5, rotate: 8, zoom: 0.1, shift: 0.05}
trainer:
  max_epochs: 8
