# refmil without each of its ingredients in turn. For your own data, add --data.target.
name: refmil's ablation
folds: 5
arms:
  refmil: recipes/refmil.yaml
  without flow:
    recipe: recipes/refmil.yaml
    options: {model.flow: false}
  without smoothing:
    recipe: recipes/refmil.yaml
    options: {model.smooth: false}
  without bounds:
    recipe: recipes/refmil.yaml
    options: {model.bounds: false}
