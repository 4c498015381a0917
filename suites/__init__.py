"""Runs seeded samples of Debian's ROCm test suites on the CPU level, for docs/suites.md."""
