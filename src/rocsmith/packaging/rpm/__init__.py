"""The rpm formats: the binary rpm, the source rpm and the dnf repository."""
