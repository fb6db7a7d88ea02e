"""Evolve control policies that a person can read, and explain them."""
