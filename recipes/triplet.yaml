# All three stages, for a laptop: action units on the source, triplets, then the SVM.
model:
  class_path: triplet
  init_args:
    backbone: resnet7
    standardise: true
    units_stage: true
    units_graded: true
    units_lr: 0.004
    lr: 0.0002
data:
  size: 64
  frames: apex
  reference: true
  batch_size: 8
  source_batch_size: 32
  augmentation: {flip: 0.5, rotate: 8, zoom: 0.1, shift: 0.05}
trainer:
  max_epochs: 8
