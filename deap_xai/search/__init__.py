"""Evaluators, the generation loop, presets and run folders."""
