# What it means when HIP refuses a call. The first rule that matches the function's name holds.
#
# names:        a regular expression that is searched for in the name
# severity:     the finding's severity. Left out if sound programs get this error and handle it.
# in_rocm:      whether it counts when one of ROCm's own libraries made the call
# code:         the finding, if it is not call-refused
# pointers:     the arguments that point to the memory, counted from 0
# size:         the argument that has the number of bytes
# retried_with: the error counts as handled if a later call succeeds with the same values here

# Queries, and the functions that return no status.
- names: 'Get|Query|Peek|Occupancy|ElapsedTime|IsCapturing|CanAccess|Choose|Capability|TotalMem|Find|Name|Enumerate|ChannelDesc|^hipInit'
# Hints and settings, which a device may lack. A graph that cannot be updated is made again.
- names: 'Advise|Prefetch|AttachMem|Set(?:Attribute|Limit|CacheConfig|SharedMemConfig|DeviceFlags)|CtxSetFlags|PeerAccess|Profiler|Trim|GraphExecUpdate'
# An allocation is tried again smaller, or in another way. A use of the null pointer is seen later.
- names: 'Malloc|HostAlloc|MemAlloc(?:Host|Pitch)|HostRegister|MemCreate|MemAddressReserve|MemPoolCreate'

- &memory
  names: '^hipMemcpy(?:Async|WithStream|[HD]to[HD](?:Async)?)?(?:_spt)?$'
  severity: error
  in_rocm: true
  code: memory-access-fault
  pointers: [0, 1]
  size: 2
- {<<: *memory, names: '^hipMemcpy(?:To|From)Symbol'}
- {<<: *memory, names: '^hipMemset(?:D8)?(?:Async)?(?:_spt)?$', pointers: [0]}
- {<<: *memory, names: '^hipMemcpy(?:2D|Peer)(?:Async)?(?:_spt)?$', pointers: [0, 2], size: null}
- {<<: *memory, names: '^hipMemset(?:D|2D)|^hip(?:Host)?Free(?:Async|Host)?$', pointers: [0], size: null}
- {<<: *memory, names: '^hip(?:Drv)?Mem(?:cpy|set)|GraphAddMem(?:cpy|set)', pointers: [], size: null}

# Tuning tries a launch, and then another shape of the same kernel.
- &launch
  names: 'Launch(?:Cooperative)?Kernel(?:_spt)?$|LaunchByPtr'
  severity: error
  in_rocm: true
  code: launch-invalid
  retried_with: [0]
- {<<: *launch, names: 'LaunchKernelEx', retried_with: [1]}
- {<<: *launch, names: 'Launch\w*MultiDevice|AddKernelNode', retried_with: null}

# Tensile tries one variant of a file after another, and so may a program.
- {names: 'ModuleLoad|LibraryLoad', severity: error, retried_with: []}

# No work is lost. A program may also count the devices by trying each.
- {names: 'Destroy|Unload|Unregister|Release|FreeArray|SetDevice$', severity: warning}

- {names: '^hip', severity: error}
# A function that is newer than hip_functions.yaml may be a harmless query.
- {names: '', severity: warning}
