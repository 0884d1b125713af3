# gpuprim_add_c_library(NAME FILE_NAME source... LINK library)
# A shared library that exports only what the Exports.map beside it lists.
function(gpuprim_add_c_library name file)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "LINK")
  add_library(${name} SHARED ${arg_UNPARSED_ARGUMENTS})
  gpuprim_configure_target(${name})
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
  target_link_libraries(${name} PRIVATE ${arg_LINK})
  target_link_options(${name} PRIVATE LINKER:--version-script=${exports})
  # The SONAME never changes, since the C interface only grows.
  set_target_properties(${name} PROPERTIES
    OUTPUT_NAME ${file} VERSION ${PROJECT_VERSION} SOVERSION 0
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${exports})
endfunction()

gpuprim_add_c_library(GPUPrimRuntimeC gpuprim
  Bundle.cpp Device.cpp Executable.cpp Launcher.cpp
  LINK GPUPrimRuntime)
target_include_directories(GPUPrimRuntimeC PRIVATE ${PROJECT_SOURCE_DIR}/lib/Runtime)
target_compile_definitions(GPUPrimRuntimeC PRIVATE
  "GPUPRIM_VERSION=\"${PROJECT_VERSION}\"")

if(GPUPRIM_BUILD_COMPILER)
  gpuprim_add_c_library(GPUPrimCompilerC gpuprim_compiler Compiler.cpp
    LINK GPUPrimCompiler)
endif()
