# gpuprim_add_fuzzer(SUBJECT SEED_FOLDERS library...)
# A fuzzer links only in a build that is instrumented for it. Elsewhere it is
# just compiled, so that it keeps up with the code and gets linted.
function(gpuprim_add_fuzzer subject seeds)
  set(name ${subject}Fuzzer)
  if(NOT GPUPRIM_SANITIZE MATCHES fuzzer)
    gpuprim_add_library(${name} ${name}.cpp LINK ${ARGN})
    return()
  endif()
  gpuprim_add_tool(${name} ${name}.cpp LINK ${ARGN})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(Fuzzers ${name})
  # libFuzzer adds its inputs to the first folder.
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${subject})
  add_test(NAME ${name} COMMAND ${name} -max_total_time=${GPUPRIM_FUZZ_SECONDS}
    -seed=1 -max_len=2048 -timeout=60 ${subject} ${seeds})
endfunction()

add_custom_target(Fuzzers)
set(GPUPRIM_FUZZ_SECONDS 1 CACHE STRING "How long the test of each fuzzer runs")
set(seeds ${CMAKE_CURRENT_SOURCE_DIR}/seeds)
set(flatbuffers ${CMAKE_CURRENT_BINARY_DIR}/flatbuffers)

gpuprim_add_fuzzer(Bundle "${flatbuffers};${seeds}/Bundle" GPUPrimRuntime)
gpuprim_add_fuzzer(Log ${seeds}/Log GPUPrimBenchReference)
gpuprim_add_fuzzer(Npy ${seeds}/Npy GPUPrimNpy)
gpuprim_add_fuzzer(Problem ${seeds}/Problem GPUPrimBenchReference)
gpuprim_add_fuzzer(Tag ${seeds}/Tag GPUPrimBenchReference GPUPrimLayout)

foreach(root Bundle SavedKernels)
  set(inputs ${PROJECT_SOURCE_DIR}/include/gpuprim/Bundle/${root}.fbs ${seeds}/${root}.json)
  add_custom_command(OUTPUT ${flatbuffers}/${root}.bin
    COMMAND ${GPUPRIM_FLATC} --binary -o ${flatbuffers} ${inputs}
    DEPENDS ${inputs} VERBATIM)
  target_sources(BundleFuzzer PRIVATE ${flatbuffers}/${root}.bin)
endforeach()
