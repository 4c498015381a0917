# For each target, the variables that users set to start a runtime which otherwise aborts.

# ROCr 7's image library has no code for gfx8.
gfx803: {HSA_DISABLE_IMAGE: "1"}
# It gives its address library the revision 0, which is none of these two APUs'.
gfx1033: {HSA_DISABLE_IMAGE: "1"}
gfx1035: {HSA_DISABLE_IMAGE: "1"}
