# WSDA-OR's transfer to BioVid: one label for each short video, and one group of test people.
# At the paper's size, add: --config recipes/studies/paper/biovid.yaml --data.target.root DIR --data.source.root DIR
name: WSDA-OR with one label for each video
folds: split
options:
  data.supervision: interval
arms:
  source only:
    recipe: recipes/wsdaor.yaml
    options: {data.supervision: none, model.adapt: false}
  weak fine-tuning:
    recipe: recipes/wsdaor.yaml
    start_from: source only
    options: {data.source: null}
  WSDA-OR: recipes/wsdaor.yaml
