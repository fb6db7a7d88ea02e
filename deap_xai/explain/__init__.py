"""Metrics, saliency and simplification."""
