# Hypomimia from how far and how fast the face moves, in posed expressions or free speech, and from blinking.
model:
  class_path: dynamics
data:
  size: 64
