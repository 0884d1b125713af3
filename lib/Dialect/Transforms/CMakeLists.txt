gpuprim_tablegen(GPUPrimTransformsGen gpuprim/Dialect/Transforms/Passes.td
  Passes.h.inc "-gen-pass-decls -name Transforms")

gpuprim_add_library(GPUPrimTransforms
  # Passes on tensors.
  CheckLayouts.cpp
  Decompose.cpp
  Extents.cpp
  Fuse.cpp
  FusedBuilder.cpp
  MapComposer.cpp
  PrimitiveBuilder.cpp

  # Passes on buffers.
  AssignBuffers.cpp
  Buffers/Checks.cpp
  Buffers/ConstantPool.cpp
  Buffers/Geometry.cpp
  Buffers/Liveness.cpp
  Buffers/Placement.cpp
  Buffers/Resolve.cpp
  Buffers/Rewrite.cpp
  Buffers/SizeBuilder.cpp

  # Passes on kernels.

  MLIR
  LINK GPUPrimDialect
  DEPENDS GPUPrimTransformsGen)
