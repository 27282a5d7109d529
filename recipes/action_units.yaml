# Action units on the first half of an ImageNet ResNet-18, for a laptop. recipes/paper/action_units.yaml has the paper's.
model:
  class_path: action_units
  init_args:
    backbone: resnet18_early
    freeze: 75
    standardise: true
    graded: true
    lr: 0.001
data:
  size: 64
  batch_size: 32
  steps_per_epoch: 60
  augmentation: {flip: 0.5, rotate: 6, zoom: 0.06, shift: 0.03}
trainer:
  max_epochs: 5
