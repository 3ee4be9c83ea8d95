"""What a spec can say, how it is read, and how it expands into runs."""
