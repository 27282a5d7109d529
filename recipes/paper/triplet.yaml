# Level 3 of Gomez et al. (2023), for a GPU: ResNet-7 learns action units on --data.source, then triplets, then the
# SVM follows. For Freeze 75, add: --model.backbone vggface2 --model.weights FILE --model.freeze 75
model:
  class_path: triplet
  init_args:
    backbone: resnet7
    units_stage: true
    units_lr: 0.001
    units_schedule: constant
    rotated_copies: 1  # the paper does not say how many
    margin: 0.1
    optimizer: plain_sgd
    lr: 0.01  # ours: the released 1.25 is for a summed loss
    weight_decay: 0
    schedule: constant
data:
  size: 224
  frames: NOnA
  units: [1, 2, 4, 5, 6, 12, 25, 26]
  source_batch_size: 128
  batch_size: 32
  steps_per_epoch: 31
  augmentation: {flip: 0, albumentations: {Rotate: {limit: 10, p: 1}}}
trainer:
  max_epochs: 200
early_stopping:
  patience: 20
