gpuprim_add_library(GPUPrimBundleWriter
  BundleWriter.cpp
  NodeTable.cpp
  MLIR
  LINK GPUPrimBundle GPUPrimDialect GPUPrimTarget)
