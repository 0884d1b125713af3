gpuprim_tablegen(GPUPrimDialectGen gpuprim/Dialect/IR/Dialect.td
  Dialect.h.inc -gen-dialect-decls Dialect.cpp.inc -gen-dialect-defs)

gpuprim_add_library(GPUPrimDialect
  Dialect.cpp
  MLIR
  DEPENDS GPUPrimDialectGen)
