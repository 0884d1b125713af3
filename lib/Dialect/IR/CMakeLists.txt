gpuprim_tablegen(GPUPrimDialectGen gpuprim/Dialect/IR/Dialect.td
  Dialect.h.inc -gen-dialect-decls Dialect.cpp.inc -gen-dialect-defs)

gpuprim_add_library(GPUPrimDialect
  Dialect.cpp
  MLIR
  DEPENDS GPUPrimDialectGen)

gpuprim_tablegen(GPUPrimHostOpsGen gpuprim/Dialect/IR/HostOps.td
  HostOps.h.inc -gen-op-decls HostOps.cpp.inc -gen-op-defs)
target_sources(GPUPrimDialect PRIVATE HostOps.cpp Signature.cpp)
add_dependencies(GPUPrimDialect GPUPrimHostOpsGen)

gpuprim_tablegen(GPUPrimKernelOpsGen gpuprim/Dialect/IR/KernelOps.td
  KernelOps.h.inc -gen-op-decls KernelOps.cpp.inc -gen-op-defs)
target_sources(GPUPrimDialect PRIVATE KernelOps.cpp)
add_dependencies(GPUPrimDialect GPUPrimKernelOpsGen)

gpuprim_tablegen(GPUPrimAttributesGen gpuprim/Dialect/IR/Attributes.td
  Attributes.h.inc -gen-attrdef-decls Attributes.cpp.inc -gen-attrdef-defs)
gpuprim_tablegen(GPUPrimEnumsGen gpuprim/Dialect/IR/Enums.td
  Enums.h.inc -gen-enum-decls Enums.cpp.inc -gen-enum-defs)
target_sources(GPUPrimDialect PRIVATE Attributes.cpp Enums.cpp)
add_dependencies(GPUPrimDialect GPUPrimAttributesGen GPUPrimEnumsGen)
target_link_libraries(GPUPrimDialect PUBLIC GPUPrimLayout)

gpuprim_tablegen(GPUPrimFusedOpsGen gpuprim/Dialect/IR/FusedOps.td
  FusedOps.h.inc -gen-op-decls FusedOps.cpp.inc -gen-op-defs)
target_sources(GPUPrimDialect PRIVATE AffineIndex.cpp EqualSizes.cpp FusedOps.cpp
  IndexRules.cpp)
add_dependencies(GPUPrimDialect GPUPrimFusedOpsGen)

gpuprim_tablegen(GPUPrimPrimitiveOpsGen gpuprim/Dialect/IR/PrimitiveOps.td
  PrimitiveOps.h.inc -gen-op-decls PrimitiveOps.cpp.inc -gen-op-defs)
target_sources(GPUPrimDialect PRIVATE
  FreeOps.cpp PrimitiveOps.cpp PrimitiveVerifiers.cpp)
add_dependencies(GPUPrimDialect GPUPrimPrimitiveOpsGen)
