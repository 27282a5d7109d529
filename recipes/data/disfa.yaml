# DISFA as the source, with partial PSPI (AU4 + AU6 + AU9) in six levels.
#   lightning fit --config recipes/wsdaor.yaml --config recipes/data/disfa.yaml --data.source.root DIR --data.target T
data:
  source:
    class_path: DISFA
    init_args: {label: pspi_levels}
