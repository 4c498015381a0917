# What it means when HIP returns a hipError_t for a launch. Any other error is an invalid launch.

# The runtime found no code that it could load.
no_code:
  13: hipErrorInvalidSymbol
  98: hipErrorInvalidDeviceFunction
  200: hipErrorInvalidImage
  209: hipErrorNoBinaryForGpu
  218: hipErrorInvalidKernelFile
  303: hipErrorSharedObjectInitFailed
  500: hipErrorNotFound

# The launch is not to blame.
other_cause:
  2: hipErrorOutOfMemory
  3: hipErrorNotInitialized
  4: hipErrorDeinitialized
  100: hipErrorNoDevice
  101: hipErrorInvalidDevice

invalid:
  1: hipErrorInvalidValue
  9: hipErrorInvalidConfiguration
  400: hipErrorInvalidHandle
  401: hipErrorIllegalState
  701: hipErrorLaunchOutOfResources
  719: hipErrorLaunchFailure
  720: hipErrorCooperativeLaunchTooLarge
