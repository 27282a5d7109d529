"""Plain torch: backbones, pooling, losses and gradient reversal."""
