# MILBoost with frames as instances, on the features that mir has.
model:
  class_path: milboost
  init_args:
    features: {kind: hog, components: 128, reference: true}
data:
  size: 48
