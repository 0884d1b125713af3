add_subdirectory(Layout)
if(GPUPRIM_BUILD_COMPILER)
  add_subdirectory(Dialect)
endif()
