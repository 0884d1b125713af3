add_subdirectory(Bundle)
add_subdirectory(Support)

if(GPUPRIM_BUILD_COMPILER)
  add_subdirectory(Compiler)
  add_subdirectory(Dialect)
  add_subdirectory(Planner)
  add_subdirectory(Target)
endif()
