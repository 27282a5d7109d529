# Hypomimia from the amplitude and speed of each posed expression, and from blinking.
model:
  class_path: dynamics
data:
  size: 64
