# For each target, the variables with which its owners start a runtime that otherwise aborts.

# ROCr 7's image library has no part for gfx8.
gfx803: {HSA_DISABLE_IMAGE: "1"}
