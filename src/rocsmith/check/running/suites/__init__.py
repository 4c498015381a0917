"""The tests that a program runs: following them, and making a row of each."""
