cmake_minimum_required(VERSION 3.25)
project(GPUPrim VERSION 0.1.0 LANGUAGES C CXX)

option(GPUPRIM_BUILD_COMPILER "Build the MLIR compiler, not the runtime alone" ON)
option(GPUPRIM_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(GPUPRIM_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Reading MLIR's headers takes longer than compiling most sources, so each
# target is one translation unit.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
  find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER "")
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    add_link_options(-fuse-ld=lld)
  endif()
endif()

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GPUPrimEnvironment)
include(GPUPrimTargets)

if(GPUPRIM_BUILD_COMPILER)
  find_package(MLIR 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
  if(PROJECT_IS_TOP_LEVEL AND TARGET MLIR)
    option(MLIR_LINK_MLIR_DYLIB "Link MLIR's shared library, not its archives" ON)
  endif()
  include(CMakeDependentOption)
  cmake_dependent_option(GPUPRIM_ENABLE_NVPTX "Write PTX for NVIDIA GPUs" ON
    "NVPTX IN_LIST LLVM_TARGETS_TO_BUILD" OFF)
  include(GPUPrimMLIR)
endif()

add_subdirectory(lib)
add_subdirectory(tools)

if(GPUPRIM_BUILD_COMPILER AND PROJECT_IS_TOP_LEVEL)
  add_subdirectory(docs)
endif()

if(GPUPRIM_BUILD_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  add_subdirectory(unittests)
  add_subdirectory(test)
endif()
