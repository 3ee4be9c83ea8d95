"""The activity of named layers, with the variables of the task."""
