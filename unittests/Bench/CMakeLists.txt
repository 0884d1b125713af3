gpuprim_add_unittest(BenchReferenceTests
  CheckTest.cpp
  LogTest.cpp
  ParserTest.cpp
  ReferenceTest.cpp
  LINK GPUPrimBenchReference)

gpuprim_add_unittest(BenchWorkersTests WorkersTest.cpp LINK GPUPrimBenchRun)

if(NOT GPUPRIM_BUILD_COMPILER)
  return()
endif()

gpuprim_add_library(GPUPrimBenchTestDevice TestDevice.cpp
  LINK GPUPrimBenchRun GPUPrimCompiler GPUPrimPlanner)

gpuprim_add_unittest(BenchKernelTests
  ChainTest.cpp
  PitfallTest.cpp
  LINK GPUPrimBenchTestDevice)

if(TARGET OneDNN)
  gpuprim_add_unittest(BenchOracleTests
    ConvolutionTest.cpp
    LayoutOracleTest.cpp
    LogOracleTest.cpp
    OneDnn.cpp
    ReferenceOracleTest.cpp
    LINK GPUPrimBenchTestDevice GPUPrimLayout OneDNN)
  # Intel's build of oneDNN has a CPU engine only if OpenCL has a CPU device.
  set_tests_properties(BenchOracleTests PROPERTIES
    ENVIRONMENT OCL_ICD_FILENAMES=${GPUPRIM_OPENCL_CPU_RUNTIME})
endif()
