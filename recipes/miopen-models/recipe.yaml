# The heuristic models of Debian's MIOpen 6.4.3, in a form and a place that it can read.
# Debian has them only as compressed documentation, so its MIOpen picks solvers blindly.
format: 1
name: miopen-models
version: "6.4.3"
license: MIT
source:
  debian: [libmiopen1-tests]
requires: [model-reader]
build:
  root: tools
  script: |
    mkdir -p "$DESTDIR/usr/share/miopen/db"
    cp usr/share/doc/libmiopen1-tests/db/db/*.model* "$DESTDIR/usr/share/miopen/db"
    gzip -d "$DESTDIR"/usr/share/miopen/db/*.gz
files:
  common: [usr/share/miopen/db]

repairs:
  - cures: heuristic-model-missing
    why: This MIOpen looks in ../share from its own folder, which multiarch puts one level deeper.
    links:
      lib/share/miopen/db: ../../../share/miopen/db

  - cures: model-reader-mismatch
    why: The models have the Keras 2 layout, and the reader in libMIOpen takes only Keras 3.
    migrate: {match: share/miopen/db/*.tn.model, reader: bin/rocsmith-model-reader}

  - cures: model-reader-mismatch
    why: The kernel-tuning networks have LSTM layers, which the reader in libMIOpen has dropped.
    omit: [share/miopen/db/*.ktn.model]
    loses: Predicted tuning parameters for the assembly 1x1 and Composable Kernel solvers.

# These are faults of the rocBLAS that this MIOpen links, which Debian installs and no recipe ships.
limits:
  - workload: numerics-gemm-fp32-tn
    finding: wrong-result
    targets: [gfx803]
    executed: true
    why: On gfx803, Debian's rocBLAS 6.4.4 multiplies fp32 matrices wrongly. Use the stack rocm-7.2.
  - workload: numerics-conv
    finding: wrong-result
    targets: [gfx803]
    executed: true
    why: On gfx803, MIOpen's GEMM solvers in fp32 get wrong products from Debian's rocBLAS 6.4.4.
  - workload: numerics-lstm
    finding: wrong-result
    targets: [gfx803]
    executed: true
    why: On gfx803, an LSTM in fp32 gets wrong products from Debian's rocBLAS 6.4.4.
