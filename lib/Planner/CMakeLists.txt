gpuprim_add_library(GPUPrimPlanner
  Target.cpp)
