find_package(SPIRV-Headers REQUIRED CONFIG)

gpuprim_tablegen(GPUPrimTargetGen gpuprim/Target/Passes.td
  Passes.h.inc "-gen-pass-decls -name Target")

gpuprim_add_library(GPUPrimTarget
  KernelInfo.cpp
  Portable.cpp
  PTX/LowerToNVVM.cpp
  PTX/Serialize.cpp
  SerializeKernels.cpp
  SPIRV/Arithmetic.cpp
  SPIRV/ModuleWriter.cpp
  SPIRV/Serialize.cpp
  MLIR
  LINK GPUPrimDialect GPUPrimPlanner
  DEPENDS GPUPrimTargetGen)
target_link_libraries(GPUPrimTarget PRIVATE
  $<BUILD_INTERFACE:SPIRV-Headers::SPIRV-Headers>)

add_subdirectory(Bundle)
