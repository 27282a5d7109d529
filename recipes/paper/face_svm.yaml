# Level 1 of Gomez et al. (2023): untuned VGGFace2 embeddings of all five key frames, and the SVM.
# Level 2 adds: --model.units_stage true --model.normalise true --data.source S
model:
  class_path: face_svm
  init_args:
    backbone: vggface2
    weights: resnet50_ft_weight.pkl  # does not ship: name your copy with --model.weights
    freeze: 75
    units_lr: 0.001
    units_schedule: constant
    rotated_copies: 1  # the paper does not say how many
data:
  size: 224
  frames: NOnAOffN
  units: [1, 2, 4, 5, 6, 12, 25, 26]
  source_batch_size: 128
  augmentation: {flip: 0, albumentations: {Rotate: {limit: 10, p: 1}}}
trainer:
  max_epochs: 200
early_stopping:
  patience: 20
