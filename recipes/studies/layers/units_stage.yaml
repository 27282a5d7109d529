# Laid over face_svm.yaml, this gives it the very action-unit stage of triplet.yaml, so only triplets tell them apart.
model:
  init_args:
    units_stage: true
    standardise: true
    units_graded: true
    units_lr: 0.004
data:
  source_batch_size: 32
  augmentation: {flip: 0.5, rotate: 8, zoom: 0.1, shift: 0.05}
trainer:
  max_epochs: 8
