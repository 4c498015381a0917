# General-purpose libraries that the stack links, apart from glibc, libstdc++ and libgcc.
format: 1
name: system-libraries
version: "1"
license: BSD-2-Clause AND BSD-3-Clause AND BSL-1.0 AND LGPL-2.1-only AND LGPL-3.0-or-later AND MIT AND Zlib AND blessing AND bzip2-1.0.6
source:
  debian:
    - libboost-atomic1.90.0
    - libboost-filesystem1.90.0
    - libbsd0
    - libbz2-1.0
    - libdrm-amdgpu1
    - libdrm2
    - libelf1t64
    - libffi8
    - libmd0
    - libnuma1
    - libsqlite3-0
    - libxml2-16
    - libz3-4
    - libzstd1
    - zlib1g
    # sid's builds of these two need glibc 2.42.
    - libedit2/trixie
    - libtinfo6/trixie
files:
  common:
    - match: usr/lib/x86_64-linux-gnu/*.so*
      exclude: [usr/lib/x86_64-linux-gnu/libtic.*]
