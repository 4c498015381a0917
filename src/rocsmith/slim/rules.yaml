# What slim knows about data files. Patterns are regular expressions.

# MIOpen's files: each key matches a name, and its value the start of the content. A database is
# named for the processor, perhaps with its count of compute units, and nothing else.
miopen:
  '^gfx[0-9a-f]+(_xnack[0-9a-f]*)?(_\d+)?(\.(HIP|OpenCL))?\.(u?fdb|db)\.txt$': '\s*\Z|\d[\w.-]*='
  '^gfx[0-9a-f]+(_\w+)?\.k?tn\.model$': '\s*\{'
# An SQLite file of such a name is MIOpen's if it has one of its tables, or lies in its folder.
miopen_sqlite:
  name: '^gfx[0-9a-f]+(_xnack[0-9a-f]*)?(_\d+)?\.k?db$'
  tables: '(?i)CREATE TABLE\W+(IF NOT EXISTS\W+)?(kern_db|perf_db)\b'
  folder: '(?i)(^|/)miopen/db$'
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

# Folders that hold kernels for one processor, or for one family such as gfx110x, and nothing else.
# The second is the file by which a stack of rocsmith's knows that it has a target's code.
target_folders: '(?:^|/)(?:aotriton\.images/amd-|share/rocsmith/targets/)(gfx\w+)(?:/|$)'

# Documentation, which may mention HSA_OVERRIDE_GFX_VERSION but does not set it.
prose: '(^|/)(share/(doc|man)/|METADATA$|README[^/]*$)|\.(md|rst|html|log|h|hpp)$'

# Files that only root may read in any system. No user's program needs them, so a copy that an
# ordinary user makes leaves them out.
private: >-
  (?x) ^(
    etc/(g?shadow-? | \.pwd\.lock | security/opasswd | credstore(\.encrypted)? | ssl/private)
    | root | lost\+found | (dev|run|var/cache|var/log)/.+
    | var/lib/(private | (apt|dpkg)/(.+/)?([Ll]ock(-frontend)? | partial))
  )$
