"""The stages joined up: locking, releasing, and checking a subject."""
