# What Linux 6.18 reports about a processor, besides the facts in kernels/targets.yaml.
# A key is the start of a processor's name, and a later entry overrides an earlier one.
#
#   family          AMDGPU_FAMILY_*
#   waves_of_a_simd max_waves_per_simd
#   asic            the file `name` of the node. The driver has no table of newer chips.
#   units_of_a_die  for a processor that is made of several dies

gfx: {family: 152, waves_of_a_simd: 16, asic: ip discovery}
gfx8: {family: 130, waves_of_a_simd: 10, asic: polaris10}
gfx9: {family: 141, waves_of_a_simd: 8}
gfx900: {waves_of_a_simd: 10, asic: vega10}
gfx906: {waves_of_a_simd: 10, asic: vega20}
gfx908: {waves_of_a_simd: 10, asic: arcturus}
gfx90a: {asic: aldebaran}
gfx90c: {family: 142, waves_of_a_simd: 10, asic: renoir}
gfx942: {units_of_a_die: 38}
gfx950: {units_of_a_die: 32}
gfx10: {family: 143}
gfx101: {waves_of_a_simd: 20}
gfx1010: {asic: navi10}
gfx1011: {asic: navi12}
gfx1012: {asic: navi14}
gfx1030: {asic: sienna_cichlid}
gfx1031: {asic: navy_flounder}
gfx1032: {asic: dimgrey_cavefish}
gfx1033: {family: 144}
gfx1034: {asic: beige_goby}
gfx1035: {family: 146, asic: yellow_carp}
gfx1036: {family: 149}
gfx11: {family: 145}
gfx1103: {family: 148}
gfx115: {family: 150}
