gpuprim_add_library(GPUPrimToolCommon Main.cpp Outputs.cpp LINK GPUPrimSupport)
target_include_directories(GPUPrimToolCommon PUBLIC ..)
