# MI-DORF on the features that mir has.
model:
  class_path: midorf
  init_args:
    features: {kind: hog, components: 128, reference: true}
    penalty: [30, 3, 0.1]
data:
  size: 48
