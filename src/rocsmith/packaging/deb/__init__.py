"""Debian's formats: the .deb, the .dsc and the apt repository."""
