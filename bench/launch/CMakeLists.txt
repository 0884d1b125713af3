# Of the runtime, the hosts take only its tables of the drivers' functions.
gpuprim_add_library(GPUPrimBareHost
  CudaHost.cpp Host.cpp HostCall.cpp LevelZeroContext.cpp LevelZeroHost.cpp
  OpenClHost.cpp
  LINK GPUPrimRuntime GPUPrimRuntimeC)
target_include_directories(GPUPrimBareHost
  PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/lib/Runtime)
target_include_directories(GPUPrimBareHost SYSTEM PUBLIC
  ${GPUPRIM_OPENCL_INCLUDE_DIR} ${GPUPRIM_LEVEL_ZERO_INCLUDE_DIR})

gpuprim_add_tool(gpuprim-launch-cost main.cpp LINK GPUPrimBareHost)
