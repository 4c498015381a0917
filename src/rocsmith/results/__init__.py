"""What a command has found, and the verdict that follows from it."""
