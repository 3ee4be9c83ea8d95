"""The public name of `compare_manifolds`. See docs/mind.md."""

from neuro_repro.measures.manifold import compare_manifolds

__all__ = ["compare_manifolds"]
