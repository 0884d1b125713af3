# The package is its sources, with the C libraries beside them.

set(libraries GPUPrimRuntimeC)
if(GPUPRIM_BUILD_COMPILER)
  list(APPEND libraries GPUPrimCompilerC)
endif()
file(GLOB sources CONFIGURE_DEPENDS gpuprim/*.py gpuprim/py.typed)

# Links make it importable from build/python.
set(folder ${PROJECT_BINARY_DIR}/python/gpuprim)
file(MAKE_DIRECTORY ${folder})
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${folder}/${name} SYMBOLIC)
endforeach()
foreach(library IN LISTS libraries)
  get_target_property(name ${library} OUTPUT_NAME)
  file(CREATE_LINK ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/lib${name}.so.0
    ${folder}/lib${name}.so.0 SYMBOLIC)
endforeach()

if(NOT GPUPRIM_INSTALL)
  return()
endif()
set(destination ${CMAKE_INSTALL_LIBDIR}/python/gpuprim)
if(SKBUILD)
  set(destination gpuprim)
  # A wheel holds no links, so each library must be one file.
  set_target_properties(${libraries} PROPERTIES VERSION 0)
endif()
set_target_properties(${libraries} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(FILES ${sources} DESTINATION ${destination} COMPONENT Python)
install(TARGETS ${libraries}
  LIBRARY DESTINATION ${destination} COMPONENT Python NAMELINK_SKIP)
