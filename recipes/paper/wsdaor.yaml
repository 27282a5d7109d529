# WSDA-OR at the paper's size, for a GPU. Add recipes/data/unbc.yaml and recipes/data/recola.yaml for its data,
# and --data.detector mtcnn for its detector. docs/methods.md lists the departures.
model:
  class_path: wsdaor
  init_args:
    backbone: i3d
    weights: pretrained  # downloads and inflates torchvision's GoogLeNet; or name a file
    pooling: adaptive
    soft_labels: gaussian
    variance: 0.3
    decoding: likeliest
    hidden: 512
    dropout: 0.5
    frame_losses: mean  # as in the released code. The equations' sum diverges at this learning rate
    reversal_epochs: 50
    optimizer: sgd
    lr: 0.001
    weight_decay: 0.00001
    schedule: late_steps
data:
  size: 224
  window: 64
  stride: 8
  span: 160  # 13 windows in one pass. With 64, each has its own, as in the paper: see docs/performance.md
  source_stride: 8
  batch_size: 2
  source_batch_size: 4
  augmentation: {flip: 0.5}
trainer:
  max_epochs: 30
early_stopping:
  patience: 10
logging:
  csv: true
  wandb: null  # offline, unless WANDB_MODE says otherwise
