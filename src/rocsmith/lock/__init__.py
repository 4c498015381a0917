"""Resolution, the lock file and the store."""
