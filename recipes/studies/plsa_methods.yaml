# Supervised pLSA against the methods that its paper compares it with.
# At the paper's size, add: --config recipes/studies/paper/plsa.yaml --data.target.root DIR
name: pLSA and other methods
folds: 5
metric: balanced_accuracy  # the paper's classes are equally large
options:
  data.label_map: {2: 1, 3: 2, 4: 2, 5: 3}  # the paper's four classes: none, slight, moderate, severe
arms:
  pLSA: recipes/plsa.yaml
  AAM and SVM: recipes/aam_svm.yaml
  Eigenimage: recipes/eigenimage.yaml
  SLPP and MKSVM: recipes/slpp_mksvm.yaml
