sb_dependency(libwebsockets HEADER libwebsockets.h LIBRARIES websockets PACKAGE libwebsockets-dev
              OPTION SKYBURST_HTTP)
target_link_libraries(sb_server PUBLIC deps::libwebsockets)
target_compile_definitions(sb_server PUBLIC SKYBURST_WEB=$<BOOL:${SKYBURST_WEB}>)

if(SKYBURST_WEB)
  if(NOT SKYBURST_HTTP)
    message(FATAL_ERROR "The browser viewer needs libwebsockets: install libwebsockets-dev (Debian) "
                        "and pass -DSKYBURST_HTTP=ON, or build without it with -DSKYBURST_WEB=OFF")
  endif()
  include(${PROJECT_SOURCE_DIR}/client/web/web.cmake)
  sb_embed(${CMAKE_CURRENT_BINARY_DIR}/page.inc ${page_files})
  target_sources(sb_server PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page.inc)
  target_include_directories(sb_server PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endif()
