# A fuzzer links only in a build that is instrumented for it. Elsewhere it is
# just compiled, so that it keeps up with the code and gets linted.
function(gpuprim_add_fuzzer subject)
  set(name ${subject}Fuzzer)
  if(NOT GPUPRIM_SANITIZE MATCHES fuzzer)
    gpuprim_add_library(${name} ${name}.cpp LINK ${ARGN})
    return()
  endif()
  gpuprim_add_tool(${name} ${name}.cpp LINK ${ARGN})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endfunction()

gpuprim_add_fuzzer(Bundle GPUPrimRuntime)
gpuprim_add_fuzzer(Npy GPUPrimNpy)
gpuprim_add_fuzzer(Problem GPUPrimBenchReference)
gpuprim_add_fuzzer(Tag GPUPrimBenchReference GPUPrimLayout)
