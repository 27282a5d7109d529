# pLSA's vocabulary size. The leaderboard has the size that validation picks, and the curve has all.
# At the paper's size, add: --config recipes/studies/paper/plsa.yaml --data.target.root DIR
name: pLSA's vocabulary size
folds: 5
metric: balanced_accuracy  # the paper's classes are equally large
options:
  data.label_map: {2: 1, 3: 2, 4: 2, 5: 3}  # the paper's four classes: none, slight, moderate, severe
arms:
  pLSA:
    recipe: recipes/plsa.yaml
    sweep: {model.words: [20, 40, 60, 100]}
