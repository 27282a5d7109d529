# UNBC-McMaster Shoulder Pain, with PSPI in six levels.
#   lightning fit --config recipes/wsdaor.yaml --config recipes/data/unbc.yaml --data.target.root DIR
data:
  target:
    class_path: UNBC
    init_args: {label: pspi_levels}
