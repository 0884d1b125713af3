find_package(CLI11 REQUIRED)

gpuprim_add_tool(gpuprim-run Npy.cpp Run.cpp TensorFiles.cpp main.cpp
  LINK CLI11::CLI11 GPUPrimRuntime)
