// Keeping the IR that hiprtc compiles, with no change to its options or to its code.
#pragma once

#include <stdbool.h>

// Whether this compiler's IR has been kept before, so that it needs no option to give it up.
bool ir_can_be_kept(void);

// Around one compile. The IR is kept only if the program has been compiled.
void ir_begin(void);
void ir_end(void *program, bool compiled);
