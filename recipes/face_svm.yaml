# An SVM on frozen ImageNet embeddings, or on a FeatureTable. --model.units_stage true first tunes them on action units.
model:
  class_path: face_svm
  init_args:
    backbone: resnet18
    weights: pretrained
    normalise: true
data:
  size: 64
  frames: apex
  reference: true
  source_batch_size: 32
