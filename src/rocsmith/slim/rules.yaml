# What slim knows about data files. Patterns are regular expressions.

# MIOpen finds these by the processor at the start of their names. Each pattern for a name's end
# has one for the start of the content.
miopen:
  '\.(kdb|db)$': 'SQLite format 3\x00'
  '\.(u?fdb|db)\.txt$': '\s*\Z|\d[\w.-]*='
  '\.k?tn\.model$': '\s*\{'
# MIOpen takes gfx908's model for every target that has none of its own.
shared: '^gfx908(_metadata)?\.tn\.model$'

# Files that hold several targets' code in a form that slim does not rewrite.
not_rewritten:
  '^rocfft_kernel_cache\.db$': is rocFFT's cache of kernels for all targets

# The library that the data in a folder counts for, in the table of sizes.
owners:
  /rocblas/: librocblas
  /hipblaslt/: libhipblaslt
  /hipsparselt/: libhipsparselt
  /miopen/: libMIOpen
