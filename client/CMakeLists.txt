file(GLOB commands CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/commands commands/*.c)
list(TRANSFORM commands REPLACE "(.*)\\.c" "COMMAND(\\1)\n")
string(JOIN "" commands ${commands})
file(CONFIGURE OUTPUT commands.inc CONTENT "${commands}")

sb_library(sb_client FOLDERS . SOURCES command.h)
set_target_properties(sb_client PROPERTIES LINKER_LANGUAGE C)
target_include_directories(sb_client PUBLIC .)
target_link_libraries(sb_client PUBLIC sb_common)

add_executable(skyburst main.c)
target_include_directories(skyburst PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(skyburst PRIVATE sb_client)
