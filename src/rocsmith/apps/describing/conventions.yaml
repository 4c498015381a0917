# How projects name things. A name is matched in lower case, with "_" between its words, and
# may have the project's name or one other word before it.
names:
  tests: ((build|enable|with|compile)_)?(unit_?|clients_)?(tests?|testing)
  hip: ((use|enable|with|build|build_with)_)?(hip|rocm)(_backend|_support)?
  cuda: ((use|enable|with|build|build_with)_)?cuda(_backend|_support)?
  backend: (gpu_|device_|compute_)?(backend|runtime|platform|api|language|lang)
  targets: ((gpu|amdgpu|amd|hip|rocm|offload|gfx)_?)+(archs?|architectures?|targets?)(_list)?|gfx
  test_folder: (unit_?)?(tests?|testing)|benchmarks?
  test_extra: tests?|testing
  development_extra: dev|develop|development
# First words that change an option's meaning, so are not taken for a project's prefix.
qualifiers: (no|disable|skip|without|install|run|slow|long|extra|fuzz|cuda|mpi|fortran|python|test|default|system|download|perf|performance|integration|stress|package)_

version_files: [VERSION, VERSION.txt, version.txt, version, .version]
licence_files: (un)?licen[cs]e([-._].*)?|copying([-._].*)?|.*-licen[cs]e(\.txt|\.md)?

licence_fillers: [the, license, licence, version, v, software, gnu, osi, approved]
licence_titles:
  mit: MIT
  expat: MIT
  apache 2: Apache-2.0
  apache 2 0: Apache-2.0
  apache: Apache-2.0
  bsd 2: BSD-2-Clause
  bsd 2 clause: BSD-2-Clause
  simplified bsd: BSD-2-Clause
  bsd 3: BSD-3-Clause
  bsd 3 clause: BSD-3-Clause
  3 clause bsd: BSD-3-Clause
  new bsd: BSD-3-Clause
  isc iscl: ISC
  boost: BSL-1.0
  boost 1 0: BSL-1.0
  boost 1 0 bsl 1 0: BSL-1.0
  mpl 2: MPL-2.0
  mozilla public 2 0 mpl 2 0: MPL-2.0
  gpl 2: GPL-2.0-only
  gpl 3: GPL-3.0-only
  gplv 2: GPL-2.0-only
  gplv 3: GPL-3.0-only
  lgplv 3: LGPL-3.0-only
  general public 2 gplv 2: GPL-2.0-only
  general public 3 gplv 3: GPL-3.0-only
  general public 2 or later gplv 2: GPL-2.0-or-later
  general public 3 or later gplv 3: GPL-3.0-or-later
  proprietary: LicenseRef-proprietary

cmake:
  # What a project's conditions see when it is built here.
  variables: {UNIX: "1", LINUX: "1", WIN32: "", MSVC: "", APPLE: "", MINGW: "", ANDROID: "",
              EMSCRIPTEN: "", CMAKE_SYSTEM_NAME: Linux, PROJECT_IS_TOP_LEVEL: "ON",
              CMAKE_CUDA_COMPILER: "", CUDA_FOUND: "", CUDAToolkit_FOUND: ""}
  # Every build is given these.
  target_variables: [GPU_TARGETS, AMDGPU_TARGETS, CMAKE_HIP_ARCHITECTURES]
  # The variables that may hold each value, the best first. "*" is the project's name.
  values:
    version: [PROJECT_VERSION, "*_VERSION", "*_VERSION_STRING", CPACK_PACKAGE_VERSION, VERSION_STRING, VERSION]
    summary: [PROJECT_DESCRIPTION, CPACK_PACKAGE_DESCRIPTION_SUMMARY, "*_DESCRIPTION"]
    homepage: [PROJECT_HOMEPAGE_URL, CPACK_PACKAGE_HOMEPAGE_URL]
    license: [PROJECT_SPDX_LICENSE, CPACK_RPM_PACKAGE_LICENSE]
    maintainer: [CPACK_DEBIAN_PACKAGE_MAINTAINER, CPACK_PACKAGE_CONTACT]

# A build has no .git, so these Python distributions are told the version.
version_variables:
  setuptools-scm: SETUPTOOLS_SCM_PRETEND_VERSION
  hatch-vcs: SETUPTOOLS_SCM_PRETEND_VERSION
  flit-scm: SETUPTOOLS_SCM_PRETEND_VERSION
  pdm-backend: PDM_BUILD_SCM_VERSION
  poetry-dynamic-versioning: POETRY_DYNAMIC_VERSIONING_BYPASS
