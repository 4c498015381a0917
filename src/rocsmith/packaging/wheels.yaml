# Libraries that are never grafted into a wheel, besides those that subjects/layouts.yaml calls
# ROCm's. A process must have only one copy of each.
never_grafted: ["libamd_smi*", "libamdocl*", "libc10*", "libdrm*", "libtorch*"]
