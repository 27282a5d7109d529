# DISFA+ (posed) as the source, with partial PSPI (AU4 + AU6 + AU9) in six levels.
#   lightning fit --config recipes/wsdaor.yaml --config recipes/data/disfa_plus.yaml --data.source.root DIR --data.target T
data:
  source:
    class_path: DISFAPlus
    init_args: {label: pspi_levels}
