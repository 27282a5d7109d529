# refmil with each of its ingredients changed in turn. For your own data, add --data.target.
name: refmil's ablation
folds: 5
arms:
  refmil: recipes/refmil.yaml
  texture alone:
    recipe: recipes/refmil.yaml
    options: {model.features.kind: hog}
  landmarks alone:
    recipe: recipes/refmil.yaml
    options: {model.features.kind: mesh}
  with flow:
    recipe: recipes/refmil.yaml
    options: {model.flow: true}
  without smoothing:
    recipe: recipes/refmil.yaml
    options: {model.smooth: false}
  without bounds:
    recipe: recipes/refmil.yaml
    options: {model.bounds: false}
