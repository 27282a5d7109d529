# Laid over paper/face_svm.yaml, which has the stage's other settings.
model:
  init_args:
    units_stage: true
    normalise: true
