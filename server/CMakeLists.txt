# The layers, from the bottom: see docs/architecture.md.
sb_library(sb_server_context FOLDERS context LINKS sb_wire sb_platform)
target_link_libraries(sb_server_context PRIVATE sb_engine sb_assets) # For the default limits.
sb_library(sb_server_connections FOLDERS connections LINKS sb_server_context sb_net)
sb_library(sb_server_streams FOLDERS streams LINKS sb_server_connections sb_follower)
sb_library(sb_server_rooms FOLDERS rooms LINKS sb_server_streams)
sb_library(sb_server_specs FOLDERS specs
           LINKS sb_server_context sb_engine sb_assets deps::xxhash deps::zstd)
sb_library(sb_server_local FOLDERS local LINKS sb_server_rooms sb_server_specs)
sb_library(sb_server_dispatch FOLDERS dispatch LINKS sb_server_rooms)
target_link_libraries(sb_server_dispatch PRIVATE sb_server_local sb_image deps::libuv)
sb_library(sb_server_io FOLDERS io LINKS sb_server_dispatch sb_net)
sb_library(sb_server_http FOLDERS http LINKS sb_server_io sb_sound sb_reference)
include(http/http.cmake)
sb_library(sb_server_disk FOLDERS disk LINKS sb_server_local)
sb_library(sb_server_relay FOLDERS relay LINKS sb_server_rooms sb_net)
sb_library(sb_server_cluster FOLDERS cluster LINKS sb_server_local sb_net)
include(cluster/cluster.cmake)

add_library(sb_server INTERFACE)
target_link_libraries(sb_server INTERFACE sb_server_http sb_server_disk sb_server_relay
                                          sb_server_cluster)

add_executable(skyburstd main.c flags.c)
target_link_libraries(skyburstd PRIVATE sb_server)
