# PEMF: neutral clips against those of real or posed pain.
#   lightning fit --config recipes/wsdaor.yaml --config recipes/data/pemf.yaml --data.target.root DIR
data:
  target:
    class_path: PEMF
    init_args: {posed: true}
