find_program(GPUPRIM_FLATC flatc REQUIRED)
find_package(ZLIB REQUIRED)

set(schema ${PROJECT_SOURCE_DIR}/include/gpuprim/Bundle/Bundle.fbs)
set(folder ${PROJECT_BINARY_DIR}/include/gpuprim/Bundle)
add_custom_command(OUTPUT ${folder}/Bundle_generated.h
  COMMAND ${GPUPRIM_FLATC} --cpp --cpp-std c++17 --gen-object-api
    --cpp-field-case-style lower -o ${folder} ${schema}
  DEPENDS ${schema} VERBATIM)

gpuprim_add_library(GPUPrimBundle
  Seal.cpp
  Verify.cpp
  ${folder}/Bundle_generated.h
  LINK ZLIB::ZLIB)
