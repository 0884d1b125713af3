gpuprim_tablegen(GPUPrimDialectGen gpuprim/Dialect/IR/Dialect.td
  Dialect.h.inc -gen-dialect-decls Dialect.cpp.inc -gen-dialect-defs)

gpuprim_add_library(GPUPrimDialect
  Dialect.cpp
  MLIR
  DEPENDS GPUPrimDialectGen)

gpuprim_tablegen(GPUPrimHostOpsGen gpuprim/Dialect/IR/HostOps.td
  HostOps.h.inc -gen-op-decls HostOps.cpp.inc -gen-op-defs)
target_sources(GPUPrimDialect PRIVATE HostOps.cpp)
add_dependencies(GPUPrimDialect GPUPrimHostOpsGen)

gpuprim_tablegen(GPUPrimKernelOpsGen gpuprim/Dialect/IR/KernelOps.td
  KernelOps.h.inc -gen-op-decls KernelOps.cpp.inc -gen-op-defs)
target_sources(GPUPrimDialect PRIVATE KernelOps.cpp)
add_dependencies(GPUPrimDialect GPUPrimKernelOpsGen)
