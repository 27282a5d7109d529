# Level 2 of Gomez et al. (2023): a VGGFace2 ResNet-50 at Freeze 75 learns eight action units, for a GPU.
# For the paper's other networks, say --model.freeze 50, or --model.backbone vgg8 or resnet7 with --model.freeze 0
# and --model.weights random.
model:
  class_path: action_units
  init_args:
    backbone: vggface2
    weights: resnet50_ft_weight.pkl  # does not ship: name your copy with --model.weights
    freeze: 75
    optimizer: adamw  # without weight decay, this is Adam
    lr: 0.001
    weight_decay: 0
    schedule: constant
data:
  size: 224
  units: [1, 2, 4, 5, 6, 12, 25, 26]
  batch_size: 128
  augmentation: {flip: 0, albumentations: {Rotate: {limit: 10, p: 1}}}
trainer:
  max_epochs: 200
early_stopping:
  patience: 20
