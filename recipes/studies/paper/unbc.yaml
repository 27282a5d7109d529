# An overlay for WSDA-OR's studies: the full networks, from RECOLA to UNBC, with 15 / 9 / 1 people in each of 25 folds.
#   lightning compare --config recipes/studies/wsdaor_ablation.yaml --config recipes/studies/paper/unbc.yaml \
#     --data.target.root UNBC --data.source.root RECOLA --out DIR
paper: true
folds: loso
options:
  config: [recipes/data/unbc.yaml, recipes/data/recola.yaml]
