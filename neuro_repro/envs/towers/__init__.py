"""The accumulating-towers task: one set of rules, one scene, and two renderers."""
