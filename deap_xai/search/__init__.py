"""Evaluators, the generation loop, presets and run folders."""

import deap_xai.explain.semantic  # noqa: F401  Makes its measures known by name.
