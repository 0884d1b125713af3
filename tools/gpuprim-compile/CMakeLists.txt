gpuprim_add_tool(gpuprim-compile KernelFiles.cpp main.cpp
  LINK CLI11::CLI11 GPUPrimCompiler GPUPrimToolCommon)
