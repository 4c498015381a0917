// Included in every kernel that MIOpen compiles. Its copy of Composable Kernel does not know
// gfx1010, whose buffer resources are those of gfx1030. Only its reductions run there.
#if defined(__gfx1010__) && !defined(CK_AMD_GPU_GFX1030)
#define CK_AMD_GPU_GFX1030 1
#endif
