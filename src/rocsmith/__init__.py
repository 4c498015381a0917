"""Pinned, tested, reproducible packages and images of the ROCm ML stack."""
