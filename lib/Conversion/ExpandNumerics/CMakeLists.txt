gpuprim_add_library(GPUPrimExpandNumerics
  Activations.cpp
  DerivedFunctions.cpp
  ExpandNumerics.cpp
  Expr.cpp
  Formats.cpp
  Functions.cpp
  Philox.cpp
  UpstreamOps.cpp
  MLIR
  LINK GPUPrimDialect
  DEPENDS GPUPrimConversionGen)
