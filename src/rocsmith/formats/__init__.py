"""Readers and writers of files: trees, archives, ELF."""
