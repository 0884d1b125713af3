find_package(SPIRV-Headers REQUIRED CONFIG)

gpuprim_tablegen(GPUPrimTargetGen gpuprim/Target/Passes.td
  Passes.h.inc "-gen-pass-decls -name Target")

gpuprim_add_library(GPUPrimTarget
  KernelInfo.cpp
  Portable.cpp
  PTX/Backend.cpp
  PTX/LowerToNVVM.cpp
  PTX/PredicatedStores.cpp
  PTX/Serialize.cpp
  SerializeKernels.cpp
  SPIRV/Arithmetic.cpp
  SPIRV/Extrema.cpp
  SPIRV/ModuleWriter.cpp
  SPIRV/Safeguards.cpp
  SPIRV/Serialize.cpp
  TargetLookup.cpp
  WordLanes.cpp
  MLIR
  LINK GPUPrimDialect GPUPrimPlanner
  DEPENDS GPUPrimTargetGen)
target_link_libraries(GPUPrimTarget PRIVATE
  $<BUILD_INTERFACE:SPIRV-Headers::SPIRV-Headers>)
set_property(SOURCE PTX/Backend.cpp PROPERTY COMPILE_DEFINITIONS
  GPUPRIM_ENABLE_NVPTX=$<BOOL:${GPUPRIM_ENABLE_NVPTX}>)

add_subdirectory(Bundle)
