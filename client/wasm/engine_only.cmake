# What SKYBURST_ENGINE_ONLY makes of common/portable.cmake's layers.

if(SKYBURST_TESTS)
  add_executable(play_scenes tests/tools/play_scenes.c)
  target_link_libraries(play_scenes PRIVATE sb_engine)
endif()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "wasm32")
  add_executable(engine client/wasm/module.c client/wasm/stream.c client/wasm/preview.c)
  set_target_properties(engine PROPERTIES SUFFIX .wasm)
  target_link_libraries(engine PRIVATE sb_inputs)
  target_link_options(engine PRIVATE -mexec-model=reactor -Wl,--export-dynamic)
endif()
