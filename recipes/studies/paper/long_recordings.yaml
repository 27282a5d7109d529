# An overlay for wsdaor_long_recordings.yaml: the full network, from RECOLA, leaving one person out.
# The paper's recordings are private, so give a manifest of your own as --data.target, and --data.source.root.
paper: true
folds: loso
options:
  config: recipes/data/recola.yaml
