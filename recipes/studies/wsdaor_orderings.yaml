# Do adaptation, adaptive pooling and Gaussian labels each help? Every arm but the first lacks one of them.
#   lightning compare --config recipes/studies/wsdaor_orderings.yaml --out DIR
# At the paper's size, add: --config recipes/studies/paper/unbc.yaml --data.target.root DIR --data.source.root DIR
name: What helps WSDA-OR
folds: 5
arms:
  WSDA-OR: recipes/wsdaor.yaml
  without adaptation:  # it still learns from the source's labels
    recipe: recipes/wsdaor.yaml
    options: {model.adapt: false}
  max pooling:
    recipe: recipes/wsdaor.yaml
    options: {model.pooling: max}
  uniform labels:
    recipe: recipes/wsdaor.yaml
    options: {model.soft_labels: uniform}
