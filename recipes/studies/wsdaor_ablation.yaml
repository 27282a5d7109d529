# WSDA-OR's ablation: adaptive pooling and Gaussian labels, alone and together.
# At the paper's size, add: --config recipes/studies/paper/unbc.yaml --data.target.root DIR --data.source.root DIR
name: WSDA-OR's ablation
folds: 5
arms:
  baseline:
    recipe: recipes/wsdaor.yaml
    options: {model.pooling: max, model.soft_labels: uniform}
  with adaptive pooling:
    recipe: recipes/wsdaor.yaml
    options: {model.soft_labels: uniform}
  with Gaussian labels:
    recipe: recipes/wsdaor.yaml
    options: {model.pooling: max}
  WSDA-OR: recipes/wsdaor.yaml
