# Each fuzz_NAME.c makes replay_NAME, which ctest runs on corpus/NAME, and with this option the
# libFuzzer program fuzz_NAME. run.sh sets the option, with the flags that it needs.
option(SKYBURST_FUZZ "Build the libFuzzer programs (needs clang)" OFF)

add_library(sb_fuzz OBJECT fuzz/fuzz.c fuzz/entry.c)
target_link_libraries(sb_fuzz PUBLIC sb_test_support)

function(sb_fuzz_program name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE sb_fuzz)
endfunction()

file(GLOB targets CONFIGURE_DEPENDS fuzz/fuzz_*.c)
foreach(source ${targets})
  string(REGEX REPLACE ".*/fuzz_(.*)\\.c$" "\\1" name ${source})
  file(GLOB corpus CONFIGURE_DEPENDS fuzz/corpus/${name}/*)
  sb_fuzz_program(replay_${name} ${source} fuzz/replay.c)
  add_test(NAME fuzz/${name} COMMAND replay_${name} ${corpus})
  set_tests_properties(fuzz/${name} PROPERTIES LABELS fuzz TIMEOUT 300)
  if(SKYBURST_FUZZ)
    sb_fuzz_program(fuzz_${name} ${source})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  endif()
endforeach()
