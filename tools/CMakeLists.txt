find_package(CLI11 REQUIRED)

add_subdirectory(Common)
add_subdirectory(gpuprim-bench)
add_subdirectory(gpuprim-run)

if(GPUPRIM_BUILD_COMPILER)
  add_subdirectory(gpuprim-compile)
  add_subdirectory(gpuprim-lsp-server)
  add_subdirectory(gpuprim-opt)
  add_subdirectory(plugin)
endif()
