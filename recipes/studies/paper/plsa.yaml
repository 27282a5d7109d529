# An overlay for pLSA's studies: the paper's setting, and its 64 px faces for all methods.
# The paper's data is private, so UNBC stands in. Give --data.target.root.
paper: true
folds: 5
options:
  config: recipes/data/unbc.yaml
  data.size: 64
