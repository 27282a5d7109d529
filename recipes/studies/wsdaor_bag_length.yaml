# WSDA-OR with one label for every 8 to 64 frames, between its two bounds: a label for every frame, and none.
# Shorter bags are other labels, in validation too, so each length is an arm and none is picked.
# At the paper's size, add: --config recipes/studies/paper/unbc.yaml --data.target.root DIR --data.source.root DIR
name: WSDA-OR's bag length
folds: 5
metric: pcc  # as in the paper's figure
arms:
  frame labels:
    recipe: recipes/wsdaor.yaml
    options: {data.supervision: frame}
    curve: WSDA-OR
  WSDA-OR:
    recipe: recipes/wsdaor.yaml
    options: {data.stride: 64}  # cut to the window's length, so bags lie side by side and longer ones mean fewer labels
    vary: {data.window: [8, 16, 32, 64]}
  no labels:
    recipe: recipes/wsdaor.yaml
    options: {data.supervision: none}
    curve: WSDA-OR
