"""What rocsmith knows about MIOpen, rocBLAS and hipBLASLt.

`library.py` has the protocol, and `registry.py` lists the libraries that implement it.
"""
