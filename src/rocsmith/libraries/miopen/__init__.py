"""MIOpen. `library.py` implements the protocol, with the help of the other modules."""
