# An overlay for wsdaor_biovid.yaml: the full network, from RECOLA to BioVid, tested on 20 random people of the 87.
# Give --data.target.root and --data.source.root.
paper: true
folds: split
options:
  config: [recipes/data/biovid.yaml, recipes/data/recola.yaml]
  data.test: 20
