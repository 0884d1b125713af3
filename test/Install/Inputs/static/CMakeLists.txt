cmake_minimum_required(VERSION 3.25)
project(StaticUser CXX)

find_package(GPUPrim 0.1 REQUIRED)

add_library(user OBJECT main.cpp)
target_link_libraries(user PUBLIC GPUPrim::Dialect GPUPrim::Pipeline)

add_executable(with-nvptx)
target_link_libraries(with-nvptx PRIVATE user)

# This source is all that GPUPRIM_ENABLE_NVPTX changes, and the linker prefers
# it to the installed copy.
add_executable(without-nvptx ${GPUPRIM_SOURCE}/lib/Target/PTX/Backend.cpp)
target_compile_definitions(without-nvptx PRIVATE GPUPRIM_ENABLE_NVPTX=0)
target_link_libraries(without-nvptx PRIVATE user)
