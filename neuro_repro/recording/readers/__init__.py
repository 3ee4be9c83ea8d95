"""Reading a user's own recording: one file for each format, and `request` for what they share."""
