# The ResNet-7 of Gomez et al. (2023), trained directly on the patients' labels. They also train vgg8.
model:
  class_path: face_classifier
  init_args:
    backbone: resnet7
    optimizer: adamw  # without weight decay, this is Adam
    lr: 0.001
    weight_decay: 0
    schedule: constant
data:
  size: 224
  frames: NOnAOffN
  batch_size: 128
  augmentation: {flip: 0, albumentations: {Rotate: {limit: 10, p: 1}}}
trainer:
  max_epochs: 200
early_stopping:
  patience: 20
