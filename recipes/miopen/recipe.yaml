format: 1
name: miopen
version: "7.2.4"
license: MIT
source:
  debian: [libmiopen-dev, libmiopen-tests-data, libmiopen1]
  files:
    - recipes/miopen/gfx1010.h
    - recipes/miopen/rnn/calls.c
    - recipes/miopen/rnn/counts.c
    - recipes/miopen/rnn/problem.c
    - recipes/miopen/rnn/rnn.h
    - recipes/miopen/rnn/split.c
requires: [hip, rocblas, system-libraries]

files:
  common:
    - usr/lib/x86_64-linux-gnu/libMIOpen.so.*
    # Every target that has no model of its own uses gfx908's.
    - usr/share/miopen/db/gfx908.tn.model
    - usr/share/miopen/db/gfx908_metadata.tn.model
  development:
    - usr/include/miopen
    - usr/lib/x86_64-linux-gnu/cmake/miopen
    - usr/lib/x86_64-linux-gnu/libMIOpen.so
  target:
    - match: usr/share/miopen/db/{gfx}*
      exclude: ["*.OpenCL.fdb.txt"]
      optional: true

defaults:
  libraries: [lib/x86_64-linux-gnu/libMIOpen.so.1]
  environment:
    MIOPEN_SYSTEM_DB_PATH: "{prefix}/share/miopen/db"
    # A cached kernel's key holds no version, so each build gets folders of its own.
    MIOPEN_CUSTOM_CACHE_DIR: "~/.cache/miopen/rocsmith-{build}"
    MIOPEN_USER_DB_PATH: "~/.config/miopen/rocsmith-{build}"

repairs:
  - cures: kernel-source-missing
    why: Debian removes the assembly kernels but leaves their solvers on.
    environment:
      MIOPEN_DEBUG_GCN_ASM_KERNELS: "0"
      # The Winograd solvers of fusion plans ignore that switch.
      MIOPEN_DEBUG_AMD_FUSED_WINOGRAD: "0"
      MIOPEN_DEBUG_AMD_WINOGRAD_RXS_F2X3_G1: "0"

  # MIOPEN_RNNWRW_REDUCTION=2 or 3 avoids that kernel too, but the bias gradient is then zero.
  - cures: solver-unsupported-on-target
    why: LSTM's bias reduction uses Composable Kernel, which refuses to compile for gfx1010.
    files:
      - {match: recipes/miopen/gfx1010.h, under: share/rocsmith}
    prepend:
      HIPRTC_COMPILE_OPTIONS_APPEND: "--include={prefix}/share/rocsmith/recipes/miopen/gfx1010.h"

  - cures: model-reader-mismatch
    why: The kernel-tuning networks have LSTM layers, which the reader in libMIOpen has dropped.
    targets: [gfx908, gfx90a, gfx942]
    omit: [share/miopen/db/*.ktn.model]
    loses: Predicted tuning parameters for the assembly 1x1 and Composable Kernel solvers.

  # Past 2^31 elements MIOpen fails, and past 2^32 it may go on. The wrapper splits inference, and
  # refuses training before any kernel runs. It also refuses inference if one sequence is too large,
  # or if its copy does not fit the workspace. A small problem uses only a part of a huge workspace.
  - cures: index-overflow
    why: MIOpen counts an RNN's buffers in 32 bits. When that wraps, it clears part of one and goes on.
    shown_by: [lstm-huge-batch]
    wrap:
      library: lib/x86_64-linux-gnu/libMIOpen.so.1
      functions:
        - miopenRNNBackwardData
        - miopenRNNBackwardSeqData
        - miopenRNNBackwardWeights
        - miopenRNNBackwardWeightsSeqTensor
        - miopenRNNForward
        - miopenRNNForwardInference
        - miopenRNNForwardTraining
      sources:
        - recipes/miopen/rnn/calls.c
        - recipes/miopen/rnn/counts.c
        - recipes/miopen/rnn/problem.c
        - recipes/miopen/rnn/split.c

limits:
  - workload: lstm-long-batch-training
    finding: index-overflow
    why: Training an RNN with a buffer of 2^31 elements is refused, with the largest batch that fits.
  - workload: lstm-huge-batch
    finding: launch-invalid
    targets: [gfx1200, gfx1201]
    why: For a very large batch, MIOpen asks for more than the 65,536 work-groups in y that these cards allow.
