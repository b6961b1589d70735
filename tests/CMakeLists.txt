sb_dependency(cmocka HEADER cmocka.h LIBRARIES cmocka PACKAGE libcmocka-dev
              OPTION SKYBURST_UNIT_TESTS)

sb_library(sb_test_support FOLDERS support)
target_include_directories(sb_test_support PUBLIC .)
target_compile_definitions(sb_test_support PUBLIC SKYBURST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(sb_test_support PUBLIC sb_commands sb_server deps::cmocka)

# One program for each file that matches PATTERN, in build/tests; their names go to `programs`.
function(sb_programs pattern)
  file(GLOB sources CONFIGURE_DEPENDS ${pattern})
  set(names "")
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${ARGN} ${source})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${name} PRIVATE sb_test_support)
    list(APPEND names ${name})
  endforeach()
  set(programs ${names} PARENT_SCOPE)
endfunction()

if(SKYBURST_UNIT_TESTS)
  sb_programs(unit/test_*.c)
  foreach(name ${programs})
    add_test(NAME unit/${name} COMMAND ${name})
    set_tests_properties(unit/${name} PROPERTIES LABELS unit TIMEOUT 300)
  endforeach()
else()
  message(WARNING "cmocka is missing, so the unit tests are left out: install libcmocka-dev")
endif()

sb_programs(tools/*.c) # What the browser tests run.

add_library(comet MODULE ../examples/comet.c) # For the compiler's warnings and the linter.
target_include_directories(comet PRIVATE ../common/include)

sb_programs(bench/bench_*.c EXCLUDE_FROM_ALL)
add_custom_target(benchmarks DEPENDS ${programs})

# Debian's Python packages belong to the system's interpreter, which may not be first on the path.
find_program(SKYBURST_PYTHON python3 HINTS /usr/bin)
file(GLOB suites CONFIGURE_DEPENDS e2e/test_*.py)
foreach(suite ${suites})
  get_filename_component(name ${suite} NAME_WE)
  add_test(NAME e2e/${name} COMMAND ${SKYBURST_PYTHON} -B -m pytest -q -p no:cacheprovider ${suite})
  set_tests_properties(e2e/${name} PROPERTIES LABELS e2e TIMEOUT 600
                       ENVIRONMENT "SKYBURST_BUILD=${PROJECT_BINARY_DIR}")
endforeach()

include(fuzz/fuzz.cmake OPTIONAL)
