gpuprim_add_tool(gpuprim-opt main.cpp LINK GPUPrimCompiler GPUPrimToolCommon)
