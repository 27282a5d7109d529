# BioVid Part A: all 87 people. protocol: responders keeps 67, and holdout tests on the published 26.
#   lightning fit --config recipes/wsdaor.yaml --config recipes/data/biovid.yaml --data.target.root DIR
data:
  target:
    class_path: BioVid
    init_args: {protocol: all}
