# Supervised pLSA as in its paper: four classes, 64 px faces, 8x8 blocks, 60 words without their place, and free EM.
# The paper does not say between which frames flow runs: --model.features.reference false takes adjacent ones.
# Free EM lets the topics drift away from their levels, so expect poor scores; --model.em supervised does better.
model:
  class_path: plsa
  init_args:
    words: 60
    block: 8
    positions: false
    em: free
    decoding: likeliest
    flow_smoothness: 15
    flow_iterations: 100
data:
  size: 64
  # Our map from six levels to the paper's classes: none (0), slight (1 and 2), moderate (3 and 4), severe (5).
  label_map: {2: 1, 3: 2, 4: 2, 5: 3}
