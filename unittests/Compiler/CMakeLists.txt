gpuprim_add_unittest(CompilerTests CompilerTest.cpp
  LINK GPUPrimCompiler GPUPrimRuntime)
