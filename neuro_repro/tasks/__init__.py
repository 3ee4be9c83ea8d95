"""The built-in tasks, a folder each. Its task.py holds the settings and says what the task offers."""
