# Processors and the cards that have them. The bare name of a target means its first card.
# memory_gib is the smallest size that is sold, or a usual share of memory for an APU.
# pci_id is the device and the revision of the first product, by which libdrm's amdgpu.ids names it.
# Where several revisions have that name, it is one of them. MI8 has no line there.
#
# runs_code_of follows the feature sets in LLVM's AMDGPU.td. gfx1031 to gfx1036 have gfx1030's set,
# and gfx90c has gfx900's. gfx1011 and gfx1012 only add dot products to gfx1010's. gfx1103 is gfx1102
# without one hardware fault, whose workaround is harmless, and so is gfx1101 to gfx1100.
format: 1

processors:
  gfx803:
    elf_machine: 0x2a
    wave: 64
    cards:
      - {products: [RX 580, MI6], compute_units: 36, memory_gib: 4, pci_id: "67df:e7"}
      - {products: [R9 Fury], compute_units: 56, memory_gib: 4, pci_id: "7300:cb"}
      - {products: [MI8], compute_units: 64, memory_gib: 4, pci_id: "7300:c0"}
  gfx900:
    elf_machine: 0x2c
    wave: 64
    features: [xnack]
    generic: gfx9-generic
    cards:
      - {products: [Vega 64, MI25], compute_units: 64, memory_gib: 8, pci_id: "687f:c1"}
      - {products: [Vega 56], compute_units: 56, memory_gib: 8, pci_id: "687f:c3"}
  gfx906:
    elf_machine: 0x2f
    wave: 64
    features: [sramecc, xnack]
    generic: gfx9-generic
    cards:
      - {products: [MI50, Radeon VII, Pro VII], compute_units: 60, memory_gib: 16, pci_id: "66a1:02"}
      - {products: [MI60], compute_units: 64, memory_gib: 32, pci_id: "66a1:02"}
  gfx908:
    elf_machine: 0x30
    wave: 64
    features: [sramecc, xnack]
    cards:
      - {products: [MI100], compute_units: 120, memory_gib: 32, pci_id: "738c:01"}
  gfx90a:
    elf_machine: 0x3f
    wave: 64
    features: [sramecc, xnack]
    cards:  # per die
      - {products: [MI210, MI250], compute_units: 104, memory_gib: 64, pci_id: "740f:02"}
      - {products: [MI250X], compute_units: 110, memory_gib: 64, pci_id: "7408:00"}
  gfx90c:
    elf_machine: 0x32
    wave: 64
    features: [xnack]
    xnack: from-start
    generic: gfx9-generic
    runs_code_of: gfx900
    cards:
      - {products: [Ryzen 5700G], compute_units: 8, memory_gib: 4, pci_id: "1638:c8", reserved_mib: 512}
  gfx942:
    elf_machine: 0x4c
    wave: 64
    features: [sramecc, xnack]
    generic: gfx9-4-generic
    cards:
      - {products: [MI300X, MI325X], compute_units: 304, memory_gib: 192, pci_id: "74a1:00"}
      - {products: [MI300A], compute_units: 228, memory_gib: 128, pci_id: "74a0:00", reserved_mib: 0}
  gfx950:
    elf_machine: 0x4f
    wave: 64
    features: [sramecc, xnack]
    generic: gfx9-4-generic
    runs_no_other_code: It lacks gfx942's XF32 instructions, and its FP8 has another format.
    lds_kib: 160
    cards:
      - {products: [MI350X, MI355X], compute_units: 256, memory_gib: 288, pci_id: "75a0:00"}
  gfx1010:
    elf_machine: 0x33
    wave: 32
    features: [xnack]
    xnack: never
    generic: gfx10-1-generic
    cards:
      - {products: [RX 5700 XT], compute_units: 40, memory_gib: 8, pci_id: "731f:c1"}
  gfx1011:
    elf_machine: 0x34
    wave: 32
    features: [xnack]
    xnack: never
    generic: gfx10-1-generic
    runs_code_of: gfx1010
    cards:
      - {products: [Pro V520], compute_units: 36, memory_gib: 8, pci_id: "7362:c3"}
  gfx1012:
    elf_machine: 0x35
    wave: 32
    features: [xnack]
    xnack: never
    generic: gfx10-1-generic
    runs_code_of: gfx1010
    cards:
      - {products: [Pro W5500], compute_units: 22, memory_gib: 8, pci_id: "7341:00"}
  gfx1030:
    elf_machine: 0x36
    wave: 32
    generic: gfx10-3-generic
    cards:
      - {products: [RX 6800 XT, PRO V620], compute_units: 72, memory_gib: 16, pci_id: "73bf:c1"}
      - {products: [RX 6800, PRO W6800], compute_units: 60, memory_gib: 16, pci_id: "73bf:c3"}
      - {products: [RX 6900 XT, RX 6950 XT], compute_units: 80, memory_gib: 16, pci_id: "73bf:c0"}
  gfx1031:
    elf_machine: 0x37
    wave: 32
    generic: gfx10-3-generic
    runs_code_of: gfx1030
    cards:
      - {products: [RX 6700 XT, RX 6750 XT], compute_units: 40, memory_gib: 12, pci_id: "73df:c1"}
      - {products: [RX 6700], compute_units: 36, memory_gib: 10, pci_id: "73df:ff"}
  gfx1032:
    elf_machine: 0x38
    wave: 32
    generic: gfx10-3-generic
    runs_code_of: gfx1030
    cards:
      - {products: [RX 6600, PRO W6600], compute_units: 28, memory_gib: 8, pci_id: "73ff:c7"}
      - {products: [RX 6600 XT, RX 6650 XT], compute_units: 32, memory_gib: 8, pci_id: "73ff:c1"}
  gfx1033:
    elf_machine: 0x39
    wave: 32
    generic: gfx10-3-generic
    runs_code_of: gfx1030
    cards:
      - {products: [Steam Deck], compute_units: 8, memory_gib: 4, pci_id: "163f:ae", reserved_mib: 1024}
  gfx1034:
    elf_machine: 0x3e
    wave: 32
    generic: gfx10-3-generic
    runs_code_of: gfx1030
    cards:
      - {products: [RX 6500 XT], compute_units: 16, memory_gib: 4, pci_id: "743f:c1"}
      - {products: [RX 6400], compute_units: 12, memory_gib: 4, pci_id: "743f:c7"}
  gfx1035:
    elf_machine: 0x3d
    wave: 32
    generic: gfx10-3-generic
    runs_code_of: gfx1030
    cards:
      - {products: [Radeon 680M], compute_units: 12, memory_gib: 4, pci_id: "1681:c8", reserved_mib: 512}
  gfx1036:
    elf_machine: 0x45
    wave: 32
    generic: gfx10-3-generic
    runs_code_of: gfx1030
    cards:
      - {products: [Radeon 610M], compute_units: 2, memory_gib: 4, pci_id: "164e:d8", reserved_mib: 512}
  gfx1100:
    elf_machine: 0x41
    wave: 32
    generic: gfx11-generic
    cards:
      - {products: [RX 7900 XTX, PRO W7900], compute_units: 96, memory_gib: 24, pci_id: "744c:c8"}
      - {products: [RX 7900 XT], compute_units: 84, memory_gib: 20, pci_id: "744c:cc"}
      - {products: [RX 7900 GRE], compute_units: 80, memory_gib: 16, pci_id: "744c:ce"}
      - {products: [PRO W7800], compute_units: 70, memory_gib: 32, pci_id: "745e:cc"}
  gfx1101:
    elf_machine: 0x46
    wave: 32
    generic: gfx11-generic
    runs_code_of: gfx1100
    cards:
      - {products: [RX 7800 XT], compute_units: 60, memory_gib: 16, pci_id: "747e:c8"}
      - {products: [RX 7700 XT, PRO V710], compute_units: 54, memory_gib: 12, pci_id: "747e:ff"}
      - {products: [PRO W7700], compute_units: 48, memory_gib: 16, pci_id: "7470:00"}
      - {products: [RX 7700], compute_units: 40, memory_gib: 16, pci_id: "747e:db"}
  gfx1102:
    elf_machine: 0x47
    wave: 32
    generic: gfx11-generic
    cards:
      - {products: [RX 7600, RX 7600 XT], compute_units: 32, memory_gib: 8, pci_id: "7480:cf"}
  gfx1103:
    elf_machine: 0x44
    wave: 32
    generic: gfx11-generic
    runs_code_of: gfx1102
    cards:
      - {products: [Radeon 780M], compute_units: 12, memory_gib: 8, pci_id: "15bf:c1", reserved_mib: 512}
  gfx1150:
    elf_machine: 0x43
    wave: 32
    generic: gfx11-generic
    runs_no_other_code: gfx1151's code may use more vector registers than it has.
    cards:
      - {products: [Radeon 890M], compute_units: 16, memory_gib: 8, pci_id: "150e:c1", reserved_mib: 512}
  gfx1151:
    elf_machine: 0x4a
    wave: 32
    generic: gfx11-generic
    cards:
      - {products: [Radeon 8060S], compute_units: 40, memory_gib: 16, pci_id: "1586:c1", reserved_mib: 512}
  gfx1152:
    elf_machine: 0x55
    wave: 32
    generic: gfx11-generic
    runs_no_other_code: gfx1151's code may use more vector registers than it has.
    cards:
      - {products: [Radeon 860M], compute_units: 8, memory_gib: 8, pci_id: "1114:c2", reserved_mib: 512}
  gfx1153:
    elf_machine: 0x58
    wave: 32
    generic: gfx11-generic
    runs_no_other_code: gfx1151's code may use more vector registers than it has.
    cards:
      - {products: [Radeon 820M], compute_units: 2, memory_gib: 4, pci_id: "1902:c2", reserved_mib: 512}
  gfx1200:
    elf_machine: 0x48
    wave: 32
    generic: gfx12-generic
    max_groups_y: 65536
    max_groups_z: 65536
    cards:
      - {products: [RX 9060 XT], compute_units: 32, memory_gib: 8, pci_id: "7590:c0"}
      - {products: [RX 9060], compute_units: 28, memory_gib: 8, pci_id: "7590:c7"}
  gfx1201:
    elf_machine: 0x4e
    wave: 32
    generic: gfx12-generic
    max_groups_y: 65536
    max_groups_z: 65536
    cards:
      - {products: [RX 9070 XT, AI PRO R9700], compute_units: 64, memory_gib: 16, pci_id: "7550:c0"}
      - {products: [RX 9070], compute_units: 56, memory_gib: 16, pci_id: "7550:c3"}
      - {products: [RX 9070 GRE], compute_units: 48, memory_gib: 12, pci_id: "7550:c2"}

  # The audit can judge these, but no card of them is modelled. ROCm has retired the first two.
  gfx940: {elf_machine: 0x40, wave: 64, features: [sramecc, xnack], audit_only: true}
  gfx941: {elf_machine: 0x4b, wave: 64, features: [sramecc, xnack], audit_only: true}
  gfx1250: {elf_machine: 0x49, wave: 32, features: [sramecc, xnack],
            generic: gfx12-5-generic, audit_only: true}

  gfx9-generic: {elf_machine: 0x51, wave: 64, features: [xnack]}
  gfx9-4-generic: {elf_machine: 0x5f, wave: 64, features: [sramecc, xnack]}
  gfx10-1-generic: {elf_machine: 0x52, wave: 32, features: [xnack]}
  gfx10-3-generic: {elf_machine: 0x53, wave: 32}
  gfx11-generic: {elf_machine: 0x54, wave: 32}
  gfx12-generic: {elf_machine: 0x59, wave: 32}
  gfx12-5-generic: {elf_machine: 0x5b, wave: 32}

# rocsmith knows TheRock's families, the code names of chips and further products. Add your own here:
# families: {lab: [gfx90a, gfx1102]}
# chips: {gfx1102: [Navi 33]}
