# Tests the runtime under sanitizers, and runs the fuzzers. To save time, only
# libgpuprim and the fuzzers are built again; this build's tests load that copy.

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

# gpuprim_add_sanitized_test(BUILD PROGRAM GTEST_FILTER)
function(gpuprim_add_sanitized_test build program filter)
  set(name Sanitized.${build}.${program})
  add_test(NAME ${name} COMMAND ${program} --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED ${build})
  gpuprim_get_sanitizer_environment(environment ${build})
  set_property(TEST ${name} PROPERTY ENVIRONMENT ${environment}
    LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/${build}/lib)
endfunction()

gpuprim_add_sanitized_build(address address,undefined,fuzzer-no-link GPUPrimRuntimeC Fuzzers)
# AddressSanitizer holds freed memory back, so that memory is not flat.
gpuprim_add_sanitized_test(address HostileDriverTests -*Million*)
add_test(NAME Sanitized.address.Fuzzers
  COMMAND ${CMAKE_CTEST_COMMAND} --test-dir address -R Fuzzer --output-on-failure --no-tests=error)
set_tests_properties(Sanitized.address.Fuzzers PROPERTIES FIXTURES_REQUIRED address)

gpuprim_add_sanitized_build(thread thread GPUPrimRuntimeC)
gpuprim_add_sanitized_test(thread HostileDriverTests *Thread*)
if(GPUPRIM_BUILD_COMPILER)
  gpuprim_add_sanitized_test(thread CompileLoadTests *)
endif()
