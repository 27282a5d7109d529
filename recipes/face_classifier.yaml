# A classifier of landmarks and texture, trained directly on the patients' labels, for a laptop.
model:
  class_path: face_classifier
  init_args:
    backbone: face
    standardise: true  # for a backbone on pixels, as is the augmentation
    lr: 0.002
    weight_decay: 0.05
data:
  size: 64
  frames: apex
  reference: true
  batch_size: 16
  source_batch_size: 32
  steps_per_epoch: 120
  augmentation: {flip: 0.5, zoom: 0.1, shift: 0.05, albumentations: {Rotate: {limit: 10, p: 1}}}
trainer:
  max_epochs: 2
