# WSDA-OR with one label for every 8 to 64 frames. Shorter bags are other labels, in validation too, so each length
# is an arm and none is picked. Compare them on frames.
# At the paper's size, add: --config recipes/studies/paper/unbc.yaml --data.target.root DIR --data.source.root DIR
name: WSDA-OR's bag length
folds: 5
arms:
  WSDA-OR:
    recipe: recipes/wsdaor.yaml
    vary: {data.window: [8, 16, 32, 64]}
