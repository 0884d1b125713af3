gpuprim_add_library(GPUPrimSupport
  File.cpp)
