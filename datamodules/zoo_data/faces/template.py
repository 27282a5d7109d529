"""Where an aligned crop puts the face."""

import numpy as np

# (x, y) as shares of the crop's side: the eyes, the nose tip and the mouth corners, image-left first.
# Tighter than face recognition's templates, so that small crops spend their pixels on brows, eyes and mouth.
TEMPLATE = np.array([[0.30, 0.34], [0.70, 0.34], [0.50, 0.565], [0.335, 0.79], [0.665, 0.79]], np.float32)
