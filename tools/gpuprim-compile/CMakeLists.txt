find_package(CLI11 REQUIRED)

gpuprim_add_tool(gpuprim-compile KernelFiles.cpp main.cpp
  LINK CLI11::CLI11 GPUPrimCompiler GPUPrimSupport)
