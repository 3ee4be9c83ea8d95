"""The advantage actor-critic with a GRU of Mochizuki-Freeman et al."""
