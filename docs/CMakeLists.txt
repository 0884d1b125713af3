list(GET MLIR_INCLUDE_DIRS 0 mlir_include)
add_custom_target(gpuprim-reference
  COMMAND ${CMAKE_COMMAND} -DTBLGEN=$<TARGET_FILE:mlir-tblgen>
    -DMLIR_INCLUDE=${mlir_include} -DOUTPUT=${CMAKE_CURRENT_SOURCE_DIR}/reference
    -P ${PROJECT_SOURCE_DIR}/cmake/WriteReference.cmake
  VERBATIM)
