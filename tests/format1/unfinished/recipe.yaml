model:
  class_path: wsdaor
  init_args: {standardise: true, i3d_width: 0.0625, i3d_blocks: [3b], i3d_stem: [3, 3, 3], i3d_momentum: 0.9, hidden: 8}
data: {target: ward/manifest.csv, size: 24, window: 8, stride: 8, batch_size: 2, steps_per_epoch: 3}
trainer: {max_epochs: 2}
logging: {wandb: disabled}
