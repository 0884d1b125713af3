# Instruments the whole build. Any finding ends the program.

set(GPUPRIM_SANITIZE "" CACHE STRING
  "What -fsanitize takes: address,undefined or thread; add fuzzer-no-link for the fuzzers")

if(GPUPRIM_SANITIZE)
  add_compile_options(-fsanitize=${GPUPRIM_SANITIZE} -fno-sanitize-recover=all
    -fno-omit-frame-pointer -gline-tables-only -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${GPUPRIM_SANITIZE})
endif()
