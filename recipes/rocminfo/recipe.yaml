# rocm_agent_enumerator is left out, as it would bring Python.
format: 1
name: rocminfo
version: "7.2.4"
license: NCSA
source:
  debian: [rocminfo]
requires: [hip]
files:
  common: [usr/bin/rocminfo]
tests:
  agents:
    run: '"$PREFIX/bin/rocminfo" | grep "Name: *$GFX"'
    launches: false
