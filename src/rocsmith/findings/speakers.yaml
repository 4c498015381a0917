# Regular expressions that recognise a line as printed by a ROCm component, or about its failure.

- 'MIOpen(?:\(\w+\))?:? (?:Error|Fatal|Warning|Info)'
- '(?i)\b(?:roc|hip)(?:BLAS|BLASLt|FFT|SOLVER|SPARSE|RAND) (?:error|warning)'
- '\bMIGraphX Error|/migraphx[\w.-]*/src/'
# HIP's own log.
- '^:\d:\S+ *:\d+ *:'
# The run-time compiler names its temporary files, or its own headers.
- '/comgr-[\w-]+/|/miopen-[\w-]+/|hiprtc_runtime\.h'
# The dynamic loader has failed on one of ROCm's libraries.
- '(?:error while loading shared libraries|symbol lookup error): .*(?:lib(?:amd|MIOpen|migraphx|roc|rccl|hip|hsa)|symbol: _*(?:hip|hsa|miopen|roc|amd_comgr))'
