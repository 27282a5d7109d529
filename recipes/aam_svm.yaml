# A linear SVM on shape (S-PTS) and warped grey pixels (C-APP), referenced to each person's calm face.
model:
  class_path: aam_svm
  init_args:
    features: {kind: pixels, components: 128, reference: true}
data:
  size: 48
