# WSDA-OR's training scenarios: what the source, the target's labels and adaptation each bring.
# At the paper's size, add: --config recipes/studies/paper/unbc.yaml --data.target.root DIR --data.source.root DIR
name: WSDA-OR's training scenarios
folds: 5
arms:
  source only:
    recipe: recipes/wsdaor.yaml
    options: {data.supervision: none, model.adapt: false}
  target only:
    recipe: recipes/wsdaor.yaml
    options: {data.supervision: frame, data.source: null}
  source and target:
    recipe: recipes/wsdaor.yaml
    options: {data.supervision: frame, model.adapt: false}
  unsupervised adaptation:
    recipe: recipes/wsdaor.yaml
    options: {data.supervision: none}
  weak fine-tuning:
    recipe: recipes/wsdaor.yaml
    start_from: source only
    options: {data.source: null}
  supervised adaptation:
    recipe: recipes/wsdaor.yaml
    options: {data.supervision: frame}
  WSDA-OR: recipes/wsdaor.yaml
