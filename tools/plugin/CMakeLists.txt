add_library(GPUPrimPlugin MODULE Plugin.cpp)
gpuprim_configure_target(GPUPrimPlugin)
target_compile_definitions(GPUPrimPlugin PRIVATE
  "GPUPRIM_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(GPUPrimPlugin PRIVATE GPUPrimCompiler)
set_target_properties(GPUPrimPlugin PROPERTIES PREFIX "" GPUPRIM_IS_PLUGIN ON)
