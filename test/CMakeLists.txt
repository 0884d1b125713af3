if(NOT GPUPRIM_BUILD_COMPILER)
  return()
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(GPUPRIM_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_test(NAME lit COMMAND ${GPUPRIM_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR})
# The longest test starts first.
set_tests_properties(lit PROPERTIES COST 1000)
