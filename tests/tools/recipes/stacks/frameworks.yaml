# The test frameworks whose tests become rows. Lock with `./nox -s checkers`.
format: 1
name: frameworks

suites:
  trixie: {}

roots:
  frameworks:
    suites: [trixie]
    packages: [cmake, coreutils, dash, libgtest-dev, python3-pytest, python3-pytest-xdist]
