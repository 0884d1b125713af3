find_library(GPUPRIM_LEVEL_ZERO_LOADER ze_loader REQUIRED)

gpuprim_add_library(GPUPrimDriverFixture Calls.cpp
  LINK GPUPrimBareHost GPUPrimRuntimeFixture GPUPrimTestDriver
    ${GPUPRIM_LEVEL_ZERO_LOADER})
target_include_directories(GPUPrimDriverFixture PUBLIC ../Runtime)
target_compile_definitions(GPUPrimDriverFixture PRIVATE
  "GPUPRIM_TEST_DRIVER=\"$<TARGET_FILE:GPUPrimTestDriver>\"")

gpuprim_add_unittest(HostileDriverTests
  AdoptionTest.cpp
  FaultTest.cpp
  HostilityTest.cpp
  LoadTest.cpp
  RefusalTest.cpp
  RulesTest.cpp
  LINK GPUPrimDriverFixture)

if(GPUPRIM_BUILD_COMPILER)
  gpuprim_add_unittest(CompileLoadTests CompileLoadTest.cpp
    LINK GPUPrimCompilerC GPUPrimDriverFixture)
endif()
