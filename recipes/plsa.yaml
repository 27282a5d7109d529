# Supervised pLSA whose words keep their place in the face. recipes/paper/plsa.yaml has the paper's setting.
model:
  class_path: plsa
  init_args:
    words: 60
    block: 4
    positions: true
    em: supervised
    flow_iterations: 30
data:
  size: 48
