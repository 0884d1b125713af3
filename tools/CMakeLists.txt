if(GPUPRIM_BUILD_COMPILER)
  add_subdirectory(gpuprim-opt)
endif()
