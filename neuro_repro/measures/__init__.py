"""Arrays in, tables out. Knows no torch, agent or spec."""
