# The nearest training face among eigenimages, referenced to each person's calm face.
model:
  class_path: eigenimage
  init_args:
    features: {kind: oval, components: 128, reference: true}
data:
  size: 48
