"""Staged trees to packages and images."""
