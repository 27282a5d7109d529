# SLPP and a multiple-kernel SVM on gradient histograms, referenced to each person's calm face.
model:
  class_path: slpp_mksvm
  init_args:
    features: {kind: hog, components: 128, reference: true}
data:
  size: 48
