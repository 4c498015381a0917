"""What the commands share to run programs and tests on a testbed, and to judge the runs."""
