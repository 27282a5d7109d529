# RECOLA as the source, labelled as in WSDA-OR.
#   lightning fit --config recipes/wsdaor.yaml --config recipes/data/recola.yaml --data.source.root DIR --data.target T
data:
  source:
    class_path: RECOLA
    init_args: {label: valence_strength, delay: 2.0}
