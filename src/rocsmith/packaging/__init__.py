"""Staged files to packages, source packages, repositories and images."""
