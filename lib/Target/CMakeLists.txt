gpuprim_add_library(GPUPrimTarget
  KernelInfo.cpp
  MLIR
  LINK GPUPrimDialect GPUPrimPlanner)

add_subdirectory(Bundle)
