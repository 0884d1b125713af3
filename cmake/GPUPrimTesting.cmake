# Sets up the environment that all tests run in.

enable_testing()
find_package(GTest REQUIRED)

# Tests expect the CPU to be the default device, so the machine's GPUs are hidden.
set(test_environment ZE_AFFINITY_MASK=9999 CUDA_VISIBLE_DEVICES=-1)

# ctest reads this file first.
set(commands ${test_environment} ${sanitizer_environment})
list(TRANSFORM commands REPLACE "^([^=]+)=(.*)$" "set(ENV{\\1} [[\\2]])\n")
file(WRITE ${PROJECT_BINARY_DIR}/CTestCustom.cmake ${commands}
  "set(CTEST_CUSTOM_TESTS_IGNORE ${unsanitized_tests})\n")
