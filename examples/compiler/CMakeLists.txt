cmake_minimum_required(VERSION 3.25)
project(ExampleCompiler C CXX)

# gpuprim links the kind of MLIR that this project does.
set(MLIR_LINK_MLIR_DYLIB ON)
find_package(GPUPrim REQUIRED COMPONENTS Pipeline Mgpu)

add_executable(example-opt main.cpp)
target_link_libraries(example-opt PRIVATE GPUPrim::Pipeline MLIR LLVM)

find_program(LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
add_custom_target(check
  COMMAND ${LIT} -sv ${PROJECT_SOURCE_DIR}/test
    -Dbuild=$<TARGET_FILE_DIR:example-opt>
    -Dllvm=${LLVM_INSTALL_PREFIX}
    -Dmgpu=$<TARGET_FILE:GPUPrim::Mgpu>
  DEPENDS example-opt VERBATIM)
