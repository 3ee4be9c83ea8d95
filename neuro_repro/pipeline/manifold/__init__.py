"""`neuro-repro manifold`: MIND and its controls on a user's own recording."""
