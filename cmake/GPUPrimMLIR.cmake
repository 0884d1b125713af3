# Defines GPUPrim::MLIR, the parts of MLIR and LLVM that gpuprim links. The
# installed package includes this too, so that a program links the same kind of
# MLIR for gpuprim as for itself: two copies in a process do not work together.
# MLIR_LINK_MLIR_DYLIB and LLVM_LINK_LLVM_DYLIB choose, as they do upstream.

if(TARGET GPUPrim::MLIR)
  return()
endif()

block()
  if(MLIR_LINK_MLIR_DYLIB)
    set(libraries MLIR)
  else()
    # The linker takes from these archives only what is used.
    set(libraries MLIRLspServerLib MLIROptLib MLIRRegisterAllDialects
      MLIRRegisterAllExtensions MLIRRegisterAllPasses MLIRSPIRVBinaryUtils
      MLIRToLLVMIRTranslationRegistration)
  endif()

  if(LLVM_LINK_LLVM_DYLIB)
    list(APPEND libraries LLVM)
  else()
    llvm_map_components_to_libnames(components Core Support Target
      TargetParser)
    if(GPUPRIM_ENABLE_NVPTX)
      list(APPEND components LLVMNVPTXCodeGen LLVMNVPTXDesc LLVMNVPTXInfo)
    endif()
    list(APPEND libraries ${components})
  endif()

  add_library(GPUPrim::MLIR INTERFACE IMPORTED)
  target_include_directories(GPUPrim::MLIR INTERFACE
    ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
  # A plugin takes MLIR from the program that loads it.
  target_link_libraries(GPUPrim::MLIR INTERFACE
    "$<$<NOT:$<BOOL:$<TARGET_PROPERTY:GPUPRIM_IS_PLUGIN>>>:${libraries}>")
endblock()
