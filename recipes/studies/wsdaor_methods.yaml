# WSDA-OR against the methods that its paper compares it with. The last three see more than weak labels.
# At the paper's size, add: --config recipes/studies/paper/unbc.yaml --data.target.root DIR --data.source.root DIR
name: WSDA-OR and other methods
folds: 5
arms:
  WSDA-OR: recipes/wsdaor.yaml
  WSDA: recipes/wsda.yaml
  MIR: recipes/mir.yaml
  MILBoost: recipes/milboost.yaml
  MI-DORF: recipes/midorf.yaml
  BORMIR: recipes/bormir.yaml
  CNN-LSTM: recipes/cnn_lstm.yaml
  SCN: recipes/scn.yaml
