"""The built-in analyses, a file each: its settings, needed variables, measures and chart."""
