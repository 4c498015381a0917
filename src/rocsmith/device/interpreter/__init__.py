"""The interpreter's decoder, which turns machine code into micro-ops for native/interpreter."""
