"""Subjects, roots made from locked packages, and the sandbox."""
