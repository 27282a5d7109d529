# Deep Pain's two stages on landmarks and texture, for a laptop. It needs frame labels.
model:
  class_path: cnn_lstm
  init_args:
    backbone: face
    standardise: true  # for a backbone on pixels, as is the augmentation
    cnn_share: 0.8
    hidden: 64
    dropout: 0.2
    lr: 0.004
    weight_decay: 0.05
data:
  size: 48
  batch_size: 8
  steps_per_epoch: 60
  balance: 0.3
  augmentation: {rotate: 6, zoom: 0.08, shift: 0.04}
trainer:
  max_epochs: 10
