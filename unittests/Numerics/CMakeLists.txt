gpuprim_add_unittest(NumericsTests
  ConversionTest.cpp
  Elementwise.cpp
  FunctionTest.cpp
  StochasticTest.cpp
  LINK GPUPrimCompiler GPUPrimRuntime)
