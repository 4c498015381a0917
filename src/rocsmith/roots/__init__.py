"""The sandbox, roots made from locked packages, and subjects."""
