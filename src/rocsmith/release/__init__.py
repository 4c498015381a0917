"""The stages of a release as tasks, its records, and verifying and publishing it."""
