# Other names for the targets of kernels/targets.yaml, whose own names come first. These add no card.
# A name that is listed under several targets is refused as ambiguous.
#
# The targets of products, chips and devices follow libdrm's amdgpu.ids, and the tables in Linux's
# Documentation/gpu/amdgpu. The names that those lack, and the compute units, are model-labelled.

# Products by compute units. Under `any`, the count varies or is not known, and the first card is used.
products:
  gfx601: {any: [Radeon 7700M Series, Radeon 7800M Series]}
  gfx803:
    8: [RX 540, RX 540X, Radeon 540, Radeon 540X, Pro WX 2100, Pro WX 3100, E9171, E9170]
    10: [Pro WX 3200]
    14: [RX 460, E9260]
    16: [Pro WX 4100]
    20: [RX Vega M GL]
    24: [RX Vega M GH]
    28: [Pro WX 5100, E9390]
    32: [RX 570, RX 470, RX 570X, RX 580 2048SP]
    36: [RX 480, RX 580X, RX 590, RX 590 GME, Pro 580, Pro 580X, Pro WX 7100, E9550, E9560]
    64: [R9 Fury X, R9 Nano, FirePro S9300 x2]
    any: [RX 550, RX 550X, RX 560, RX 560X, RX 640, Radeon 500 Series, Radeon 630,
          RX P30PH, Pro 465, Pro Duo,
          Pro V5300X, Pro V7300X, Pro V7350, Pro V7350x2, E9565, RX Vega M]
  gfx900:
    56: [Pro WX 8200, Pro V320, Pro V340, Pro V340L, Pro Vega 56]
    64: [Pro WX 9100, Pro SSG, Vega Frontier Edition, Vega FE, Pro Vega 64]
    any: [RX Vega, MI25x2, Vega]
  gfx902:
    any: [Vega, Radeon Vega 1, Radeon Vega 3, Radeon Vega 6, Radeon Vega 8, Radeon Vega 10,
          RX Vega 10, Radeon RX Vega 10, Vega 10 Graphics, Radeon Vega 11, Radeon Vega 8 Graphics WS]
  gfx904: {any: [Pro Vega 16, Pro Vega 20]}
  gfx906: {64: [Pro Vega II, Pro Vega II Duo], any: [Vega]}
  gfx90a: {any: [MI200]}
  gfx90c: {6: [Radeon Vega 6], 7: [Radeon Vega 7], 8: [Radeon Vega 8], any: [Vega]}
  gfx942: {80: [MI308X], 228: [AMD_GFX942_APU], any: [MI300, MI308, MI325]}
  gfx950: {any: [MI350, MI355]}
  gfx1010:
    32: [RX 5600, RX 5600 OEM]
    36: [RX 5700, RX 5700M, RX 5600 XT, RX 5600M, Pro W5700, Pro 5700]
    40: [RX 5700 XT 50th Anniversary, Pro W5700X, Pro 5700 XT]
    any: [RX 5700B, RX 5700 XTB]
  gfx1011: {40: [Pro 5600M], any: [Pro V540, BC-160]}
  gfx1012:
    20: [Pro 5300, Pro 5300M]
    22: [RX 5500, RX 5500 XT, RX 5500M, RX 5300, RX 5300 XT, RX 5300M, Pro W5500M]
    24: [Pro 5500M, Pro 5500 XT, Pro W5500X]
    any: [RX 5500 XTB]
  gfx1013: {any: [BC-250]}
  gfx1030: {60: [Pro W6800X, Pro W6800X Duo], 80: [Pro W6900X, RX 6900, RX 6950]}
  gfx1031:
    36: [RX 6700M, RX 6750 GRE 10GB]
    40: [RX 6800M, RX 6850M XT, RX 6750 GRE 12GB]
    any: [RX 6750 GRE, TDC-235]
  gfx1032:
    28: [RX 6600M, RX 6600S, RX 6600 LE, RX 6650M, RX 6700S, Pro W6600M]
    32: [RX 6650M XT, RX 6650, RX 6800S, Pro W6600X]
    any: [RX 6750 GRE, RX 6750 GRE 10GB]
  gfx1033: {8: [Custom GPU 0405, Custom GPU 0932, Steam Deck OLED]}
  gfx1034:
    12: [RX 6300, RX 6300M, RX 6450M, Pro W6300, Pro W6300M, Pro W6400]
    16: [RX 6500M, RX 6550M, RX 6550S, Pro W6500M]
    any: [RX 6500]
  gfx1035: {6: [Radeon 660M]}
  gfx1100: {72: [RX 7900M], 96: [Pro W7900D, Pro W7900 Dual Slot], any: [RX 7900]}
  gfx1101: {60: [RX 7800M, RX 7800]}
  gfx1102:
    28: [RX 7600M, RX 7600S, RX 7400, Pro W7500, Pro W7400]
    32: [RX 7600 XT, RX 7600M XT, RX 7650 GRE, RX 7700S, Pro W7600]
    any: [RX 7300]
  gfx1103: {4: [Radeon 740M], 8: [Radeon 760M]}
  gfx1150: {12: [Radeon 880M]}
  gfx1151: {16: [Radeon 8040S], 32: [Radeon 8050S]}
  gfx1152: {4: [Radeon 840M]}
  gfx1153: {4: [Radeon 840M]}
  gfx1200: {32: [RX 9060 XT LP]}
  gfx1201: {48: [AI PRO R9600D], 64: [AI PRO R9700S]}

# Code names, as lspci, Linux, Mesa and LLVM have them.
chips:
  gfx600: [Tahiti]
  gfx601: [Pitcairn, Verde, Cape Verde]
  gfx602: [Hainan, Oland]
  gfx700: [Kaveri]
  gfx701: [Hawaii]
  gfx703: [Kabini, Mullins]
  gfx704: [Bonaire]
  gfx801: [Carrizo]
  gfx802: [Iceland, Topaz, Tonga]
  gfx803: [Fiji, Ellesmere, Baffin, Lexa, Polaris, Polaris 10, Polaris 11, Polaris 12, Polaris 20,
           Polaris 21, Polaris 22, Polaris 23, Polaris 30, VegaM]
  gfx810: [Stoney]
  gfx900: [Vega 10]
  gfx902: [Raven, Raven Ridge, Picasso]
  gfx904: [Vega 12]
  gfx906: [Vega 20]
  gfx908: [Arcturus]
  gfx909: [Raven2]
  gfx90a: [Aldebaran]
  gfx90c: [Renoir, Cezanne, Lucienne, Barcelo, Barcelo-R, Green Sardine]
  gfx942: [Aqua Vanjaram]
  gfx1010: [Navi 10]
  gfx1011: [Navi 12]
  gfx1012: [Navi 14]
  gfx1013: [Cyan Skillfish]
  gfx1030: [Navi 21, Sienna Cichlid]
  gfx1031: [Navi 22, Navy Flounder]
  gfx1032: [Navi 23, Dimgrey Cavefish]
  gfx1033: [Van Gogh, Sephiroth]
  gfx1034: [Navi 24, Beige Goby]
  gfx1035: [Rembrandt, Rembrandt-R, Yellow Carp]
  gfx1036: [Raphael, Granite Ridge, Dragon Range, Fire Range, Mendocino, Raphael Mendocino]
  gfx1100: [Navi 31, Plum Bonito]
  gfx1101: [Navi 32, Wheat Nas]
  gfx1102: [Navi 33, Hotpink Bonefish]
  gfx1103: [Phoenix, Phoenix1, Phoenix2, Phoenix3, Hawk Point, Hawk Point1, Hawk Point2]
  gfx1150: [Strix, Strix Point, Gorgon Point]
  gfx1151: [Strix Halo]
  gfx1152: [Krackan, Krackan1, Krackan Point, Gorgon Point]
  gfx1153: [Krackan2, Krackan Point, Gorgon Point]
  gfx1200: [Navi 44]
  gfx1201: [Navi 48]

# PCI devices. lspci shows one when it has no name for the card.
devices:
  gfx803: 67c0 67c2 67c4 67c7 67d0 67df 67e0 67e3 67e8 67eb 67ef 67ff 694c 694e 6980 6981 6985 6986
    6987 6995 6997 699f 6fdf 7300
  gfx900: 6860 6861 6862 6863 6864 6868 686c 687f
  gfx902: 15d8 15dd
  gfx906: 66a1 66af
  gfx908: 738c
  gfx90a: 7408 740c 740f
  gfx90c: 15e7 1636 1638 164c
  gfx942: 74a0 74a1 74a2 74a5 74a8 74a9 74b5 74b6 74bd
  gfx950: 75a0 75a3 75b0 75b3
  gfx1010: 7312 731e 731f
  gfx1011: 7360 7362
  gfx1012: 7340 7341 7347
  gfx1030: 73a1 73a3 73a5 73ae 73af 73bf
  gfx1031: 73df
  gfx1032: 73e0 73e1 73e3 73ef 73ff
  gfx1033: 1435 163f
  gfx1034: 7421 7422 7423 7424 743f
  gfx1035: "1681"
  gfx1036: 13c0 1506 164e
  gfx1100: 7448 7449 744a 744b 744c 745e
  gfx1101: 7460 7461 7470 747e
  gfx1102: 7480 7483 7489 7499
  gfx1103: 15bf 15c8 1900 1901
  gfx1150: 150e
  gfx1151: "1586"
  gfx1152: "1114"
  gfx1153: "1902"
  gfx1200: "7590"
  gfx1201: 7550 7551

# Patterns for what follows "Ryzen" and its tier, in the models and series that have graphics.
ryzen:
  gfx902: '[23]\d[05]0(u|h|ge?)|3000 series|embedded [vr]1\d{3}[a-z]'
  gfx90c: '[45]\d\d[05](u|h[sx]?|g[et]?)|7\d30u|([45]000|7x30) series|embedded v2\d{3}'
  gfx1035: '6\d[058]0(u|h[sx]?)|7[357]3[56](u|hs?)|(6000|7x3[56]) series|z2 go'
  gfx1036: '7\d20[uc]|[789]\d[45][05]hx(3d)?|[79][6-9][05]0(x|x3d)?|([79]000|7x20|7x45) series'
  gfx1103: '[78]\d4[05](u|hs?)|8\d00ge?|[78]x40 series|z1( extreme)?'
  gfx1150: 'ai (hx )?(365|37[05]|360|465|47[05])|ai 300 series|z2 extreme'
  gfx1151: 'ai max\+? (3[89]\d|300 series)|ai max\+?'
  gfx1152: 'ai (3[45]0|450)|ai 3[05]0 series'
  gfx1153: 'ai (330|435|440)|ai 3[03]0 series'

# Groups of targets: TheRock's, and architectures. Without its suffix, a family means its -all.
families:
  gfx90X-all: [gfx906, gfx908, gfx90a]
  gfx90X-dcgpu: [gfx906, gfx908, gfx90a]
  gfx94X-all: [gfx942]
  gfx94X-dcgpu: [gfx942]
  gfx95X-all: [gfx950]
  gfx95X-dcgpu: [gfx950]
  gfx101X-all: &rdna1 [gfx1010, gfx1011, gfx1012]
  gfx101X-dgpu: *rdna1
  gfx103X-all: &rdna2 [gfx1030, gfx1031, gfx1032, gfx1033, gfx1034, gfx1035, gfx1036]
  gfx103X-dgpu: [gfx1030, gfx1031, gfx1032, gfx1034]
  gfx103X-igpu: [gfx1033, gfx1035, gfx1036]
  gfx110X-all: &rdna3 [gfx1100, gfx1101, gfx1102, gfx1103]
  gfx110X-dgpu: [gfx1100, gfx1101, gfx1102]
  gfx110X-igpu: [gfx1103]
  gfx115X-all: &rdna35 [gfx1150, gfx1151, gfx1152, gfx1153]
  gfx115X-igpu: *rdna35
  gfx120X-all: &rdna4 [gfx1200, gfx1201]
  gfx120X-dgpu: *rdna4
  gfx125X-all: [gfx1250]
  gfx125X-dcgpu: [gfx1250]
  dcgpu-all: [gfx908, gfx90a, gfx942, gfx950, gfx1250]
  dgpu-all: [gfx900, gfx906, gfx1010, gfx1011, gfx1012, gfx1030, gfx1031, gfx1032, gfx1034, gfx1100,
             gfx1101, gfx1102, gfx1200, gfx1201]
  igpu-all: [gfx90c, gfx1033, gfx1035, gfx1036, gfx1103, gfx1150, gfx1151, gfx1152, gfx1153]
  RDNA1: *rdna1
  RDNA2: *rdna2
  RDNA3: *rdna3
  RDNA3.5: *rdna35
  RDNA4: *rdna4
  CDNA1: [gfx908]
  CDNA2: [gfx90a]
  CDNA3: [gfx942]
  CDNA4: [gfx950]

# Why some text is no target, by a pattern for its start.
refusals:
  'gfx000\b': rocm_agent_enumerator lists the CPU under that name.
  '(nvidia|geforce|[gr]tx?|sm|compute)(?![a-z])': That is NVIDIA's.
  '((amd|ati|radeon) )*(hd ?\d|r[1-9]e?\b|e1\b|e8\d{3}|firepro|5[23]0\b)':
    Its target is older than gfx803, the oldest that rocsmith knows.
  '(amd )?radeon( rx| pro( wx)?)?( graphics| series)?$': Cards of several targets have that name.
  '(amd )?ryzen': It is not known which graphics that processor has, if any.
  '(native|auto|default|all)$': Name the targets themselves. Only "all", by itself, stands for others.
  '[$%]': That is a variable, which was not expanded.
