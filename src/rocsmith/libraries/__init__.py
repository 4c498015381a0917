"""What rocsmith knows about MIOpen, rocBLAS and hipBLASLt."""
