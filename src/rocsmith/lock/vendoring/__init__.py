"""Finding and pinning the dependencies that a project would download while it builds."""
