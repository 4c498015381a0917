# What the package formats' own distributions have.

# Folders that belong to the system. An rpm owns every other folder that it has files in.
system_folders: [/opt, /usr, /usr/bin, /usr/include, /usr/lib, /usr/lib64, /usr/libexec, /usr/share,
                 /usr/share/doc, /usr/share/licenses, /usr/share/man, /usr/lib/debug,
                 /usr/lib/debug/.build-id]

# The Arch package of each library. Any other is asked for by its soname, as libfoo.so=1-64.
arch_packages:
  ld-linux-x86-64: glibc
  libc: glibc
  libdl: glibc
  libm: glibc
  libpthread: glibc
  librt: glibc
  libgcc_s: gcc-libs
  libstdc++: gcc-libs
  libamdhip64: hip-runtime-amd
  libhiprtc: hip-runtime-amd
  libamd_comgr: comgr
  libhsa-runtime64: hsa-rocr
  librocblas: rocblas
  libMIOpen: miopen-hip
