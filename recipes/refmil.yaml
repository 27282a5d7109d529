# Referenced multiple-instance learning: the method to start with when labels are weak.
model:
  class_path: refmil
data:
  size: 48
