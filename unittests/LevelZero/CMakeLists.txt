find_library(GPUPRIM_LEVEL_ZERO_LOADER ze_loader REQUIRED)

gpuprim_add_unittest(HostileDriverTests
  Host.cpp HostilityTest.cpp
  LINK GPUPrimTestDriver GTest::gmock ${GPUPRIM_LEVEL_ZERO_LOADER})
target_compile_definitions(HostileDriverTests PRIVATE
  "GPUPRIM_TEST_DRIVER=\"$<TARGET_FILE:GPUPrimTestDriver>\"")
