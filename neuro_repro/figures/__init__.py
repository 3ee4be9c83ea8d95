"""Tables in, pictures out. Computes no statistic."""
