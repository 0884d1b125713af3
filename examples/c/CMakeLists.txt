cmake_minimum_required(VERSION 3.25)
project(GPUPrimCExample C)

find_package(GPUPrim REQUIRED COMPONENTS Runtime)
find_package(OpenCL REQUIRED)

add_executable(own-queue own_queue.c host.c)
target_link_libraries(own-queue PRIVATE GPUPrim::Runtime OpenCL::OpenCL)

add_executable(own-launcher own_launcher.c host.c)
target_link_libraries(own-launcher PRIVATE GPUPrim::Runtime OpenCL::OpenCL)
