gpuprim_add_library(GPUPrimToHost
  CallSite.cpp
  DeviceConstants.cpp
  DeviceMemory.cpp
  Encoded.cpp
  HostMemory.cpp
  Launcher.cpp
  LoopBuffers.cpp
  LowerLaunches.cpp
  Outline.cpp
  RunFunction.cpp
  Runs.cpp
  MLIR
  LINK GPUPrimBundleWriter GPUPrimTransforms
  DEPENDS GPUPrimConversionGen)
