# The facts that the kernel driver reports about a card, besides those in kernels/targets.yaml.

# AMDGPU_FAMILY_* by the processor's major version. Later processors get the last.
families: {8: 130, 9: 141, 10: 143, 11: 145, 12: 152}

# Processors that are made of several dies, with the compute units of one.
units_of_a_die: {gfx942: 38, gfx950: 32}
