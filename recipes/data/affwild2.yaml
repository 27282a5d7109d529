# Aff-Wild2 as the source, with the strength of valence on 0 to 5.
#   lightning fit --config recipes/wsdaor.yaml --config recipes/data/affwild2.yaml --data.source.root DIR --data.target T
data:
  source:
    class_path: AffWild2
    init_args: {label: valence_strength}
