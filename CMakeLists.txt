cmake_minimum_required(VERSION 3.18)
project(skyburst VERSION 1.1.0 LANGUAGES C CXX DESCRIPTION "An authoritative particle server")

option(SKYBURST_WEB "Build the browser viewer (needs Node.js and libwebsockets)" ON)
option(SKYBURST_TESTS "Build the tests and benchmarks" ON)
option(SKYBURST_ENGINE_ONLY "Build only the engine, as for WebAssembly or another CPU" OFF)
set(SKYBURST_LIBYAML_SOURCE ${PROJECT_BINARY_DIR}/libyaml CACHE PATH
    "libyaml's source, for the engine alone and its WebAssembly module")
option(SKYBURST_WERROR "Treat warnings as errors" OFF)
set(SKYBURST_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
# Only base/number_text.cpp is C++, so the C compiler still links.
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_LINKER_PREFERENCE_PROPAGATES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT SKYBURST_ENGINE_ONLY)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  add_compile_options(-fno-semantic-interposition)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Fused multiply-adds would make results depend on the compiler and the CPU. Without errno,
# square roots vectorise. Field tables leave trailing members zero on purpose.
add_compile_options(-Wall -Wextra -Wshadow $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes>
                    -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno)
add_compile_definitions(_GNU_SOURCE SKYBURST_VERSION="${PROJECT_VERSION}")
if(SKYBURST_WERROR)
  add_compile_options(-Werror)
endif()
if(SKYBURST_SANITIZE)
  add_compile_options(-fsanitize=${SKYBURST_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SKYBURST_SANITIZE})
endif()

include(common/helpers.cmake)

if(SKYBURST_ENGINE_ONLY)
  include(common/portable.cmake)
  include(client/wasm/engine_only.cmake)
  return()
endif()
add_subdirectory(common)
add_subdirectory(client)
add_subdirectory(server)
if(SKYBURST_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
include(server/packaging/install.cmake OPTIONAL)
