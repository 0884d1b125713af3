# Optimizing a test takes longer than it saves.
add_compile_options(-O0)

add_subdirectory(Bench)
add_subdirectory(Layout)
add_subdirectory(TestDriver)
add_subdirectory(LevelZero)
add_subdirectory(Runtime)
if(GPUPRIM_BUILD_COMPILER)
  add_subdirectory(Compiler)
  add_subdirectory(Dialect)
  add_subdirectory(Numerics)
  add_subdirectory(Planner)
endif()
