"""Checks that only read a subject's files."""
