# Tests the runtime under sanitizers, and runs the fuzzers. To save time, only
# libgpuprim and the fuzzers are built again; this build's tests load that copy.

execute_process(OUTPUT_VARIABLE runtimes OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.asan-x86_64.so)
cmake_path(GET runtimes PARENT_PATH runtimes)

# gpuprim_add_sanitized_build(NAME SANITIZERS target...)
function(gpuprim_add_sanitized_build name sanitizers)
  list(TRANSFORM ARGN PREPEND "--build-target;")
  add_test(NAME Sanitized.${name}.build COMMAND ${CMAKE_CTEST_COMMAND}
    --build-and-test ${PROJECT_SOURCE_DIR} ${name} --build-noclean ${ARGN}
    --build-generator ${CMAKE_GENERATOR} --build-options
    -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
    -DGPUPRIM_OPENCL_CPU_RUNTIME=${GPUPRIM_OPENCL_CPU_RUNTIME}
    -DCMAKE_BUILD_TYPE=None -DGPUPRIM_BUILD_COMPILER=OFF -DGPUPRIM_BUILD_TESTS=ON
    -DGPUPRIM_SANITIZE=${sanitizers})
  set_tests_properties(Sanitized.${name}.build PROPERTIES FIXTURES_SETUP ${name})
endfunction()

# gpuprim_add_sanitized_test(BUILD PROGRAM GTEST_FILTER [VARIABLE=value...])
function(gpuprim_add_sanitized_test build program filter)
  set(name Sanitized.${build}.${program})
  add_test(NAME ${name} COMMAND ${program} --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED ${build})
  set_property(TEST ${name} PROPERTY ENVIRONMENT ${ARGN}
    LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/${build}/lib
    LD_PRELOAD=${runtimes}/libclang_rt.${build}-x86_64.so
    # Intel's OpenCL driver for GPUs uses RTLD_DEEPBIND, which sanitizers refuse.
    OCL_ICD_VENDORS=${GPUPRIM_OPENCL_CPU_RUNTIME})
endfunction()

gpuprim_add_sanitized_build(asan address,undefined,fuzzer-no-link GPUPrimRuntimeC Fuzzers)
# AddressSanitizer holds freed memory back, so that memory is not flat.
gpuprim_add_sanitized_test(asan HostileDriverTests -*Million*
  LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leak.supp)
add_test(NAME Sanitized.asan.Fuzzers
  COMMAND ${CMAKE_CTEST_COMMAND} --test-dir asan -R Fuzzer --output-on-failure --no-tests=error)
set_tests_properties(Sanitized.asan.Fuzzers PROPERTIES FIXTURES_REQUIRED asan)

gpuprim_add_sanitized_build(tsan thread GPUPrimRuntimeC)
gpuprim_add_sanitized_test(tsan HostileDriverTests *Thread*
  TSAN_OPTIONS=ignore_noninstrumented_modules=1:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/thread.supp)
