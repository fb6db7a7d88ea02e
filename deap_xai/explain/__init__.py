"""Normal forms, metrics, saliency and simplification, and hooks for DEAP's statistics.

Import from the modules. Each loads its slow libraries only when it is used.
"""
