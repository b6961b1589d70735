add_library(sb_server INTERFACE)
