"""The game 2048: plain definitions, the kernel built from them, and a Gymnasium environment."""
