"""Inputs that are assumed for a model which nothing holds or calls."""
