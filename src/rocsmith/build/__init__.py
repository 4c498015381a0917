"""Recipes to staged files, with Conan deciding order, identity and cache hits."""
