"""Checks of what is published in the current folder. Each yields the problems that it finds."""
