if(GPUPRIM_BUILD_COMPILER)
  add_subdirectory(Dialect)
  add_subdirectory(Planner)
endif()
