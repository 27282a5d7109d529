# WSDA-OR on long recordings with periodic ratings, like its paper's fatigue set.
# At the paper's size, add: --config recipes/studies/paper/long_recordings.yaml --data.target CSV --data.source.root DIR
name: WSDA-OR on periodic ratings
folds: 4
options:
  data.supervision: interval
  data.target:
    class_path: SyntheticFaces
    init_args: {people: 12, videos: 1, seconds: 240, rated_every: 60, pain_share: 0.03}
  data.source:
    class_path: SyntheticFaces
    init_args: {domain: source}
arms:
  source only:
    recipe: recipes/wsdaor.yaml
    options: {data.supervision: none, model.adapt: false}
  WSDA-OR: recipes/wsdaor.yaml
