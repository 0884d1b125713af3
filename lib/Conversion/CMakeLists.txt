gpuprim_tablegen(GPUPrimConversionGen gpuprim/Conversion/Passes.td
  Passes.h.inc "-gen-pass-decls -name Conversion")

add_subdirectory(ExpandNumerics)
add_subdirectory(GPUPrimToGPU)
add_subdirectory(GPUPrimToHost)
add_subdirectory(LinalgToGPUPrim)
