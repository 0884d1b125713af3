gpuprim_add_library(GPUPrimCompiler
  Registration.cpp
  MLIR
  LINK GPUPrimTransforms)
