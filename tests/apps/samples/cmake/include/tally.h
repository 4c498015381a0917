#pragma once

// Returns how many of the numbers are positive, or -1 if the GPU fails.
int tally(const int *numbers, int length);
