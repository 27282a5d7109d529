# The hypomimia paper's first experiment: single frames against sequences, with a network that is not tuned.
# At the paper's size, add the overlay and options that recipes/studies/paper/hypomimia.yaml names.
name: Hypomimia from frames and from sequences
folds: 5
arms:
  untuned:
    recipe: recipes/face_svm.yaml
    options: {data.reference: false, data.source: null}
    vary: {data.frames: [neutral, onset, apex, offset, NOnA, AOffN, NOnAOffN]}
