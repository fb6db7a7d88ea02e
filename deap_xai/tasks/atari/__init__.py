"""Atari games, played from pixels by MAGE graphs. The task is in `task`."""
