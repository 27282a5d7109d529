# BORMIR on the features that mir has. It sees the frame labels at peaks and valleys.
model:
  class_path: bormir
  init_args:
    features: {kind: hog, components: 128, reference: true}
data:
  size: 48
