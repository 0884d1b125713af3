gpuprim_add_tool(gpuprim-lsp-server main.cpp LINK GPUPrimCompiler)
