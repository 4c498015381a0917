"""YAML to typed, frozen values. Errors give the file and the line."""
