"""Tasks: what a policy may ask, what it may do, and how episodes are played."""
