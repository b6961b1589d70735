file(GLOB commands CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/commands commands/*.c)
list(TRANSFORM commands REPLACE "(.*)\\.c" "COMMAND(\\1)\n")
string(JOIN "" commands ${commands})
file(CONFIGURE OUTPUT commands.inc CONTENT "${commands}")

# The layers, from the bottom: see docs/architecture.md.
sb_library(sb_draw FOLDERS draw LINKS sb_wire sb_image)
sb_library(sb_trace FOLDERS trace LINKS sb_draw)
sb_library(sb_terminal FOLDERS terminal LINKS sb_trace sb_sound deps::libuv deps::zlib deps::nettle deps::xxhash)
sb_library(sb_cli FOLDERS cli LINKS sb_net sb_recording)
sb_library(sb_client_local FOLDERS local LINKS sb_engine sb_net sb_assets)
sb_library(sb_watch FOLDERS watch LINKS sb_terminal sb_net sb_recording sb_client_local)
sb_library(sb_export FOLDERS export LINKS sb_cli sb_trace sb_engine sb_assets sb_sound)
sb_library(sb_load FOLDERS load LINKS sb_cli sb_client_local)
sb_library(sb_commands FOLDERS commands LINKS sb_watch sb_export sb_load sb_reference)

add_executable(skyburst main.c)
target_include_directories(skyburst PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(skyburst PRIVATE sb_commands)
