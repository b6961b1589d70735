# Builds this project's engine a second time, for WebAssembly, in build/wasm. Sets `wasm_module`
# to the page's module, and `wasm_id` to a script that holds its id.

find_program(SKYBURST_WASM_LINKER wasm-ld)
find_program(SKYBURST_WASM_ARCHIVER llvm-ar) # GNU ar cannot index WebAssembly.
set(possible OFF)
if(SKYBURST_WASM_LINKER AND SKYBURST_WASM_ARCHIVER
   AND EXISTS ${SKYBURST_LIBYAML_SOURCE}/src/scanner.c)
  set(possible ON)
endif()
option(SKYBURST_WASM "Build the engine for the page, as WebAssembly" ${possible})
if(NOT SKYBURST_WASM)
  return()
elseif(NOT possible)
  message(FATAL_ERROR "The page's engine needs clang, lld, llvm, WASI's libraries and libyaml's "
                      "source in ${SKYBURST_LIBYAML_SOURCE}. `./run packages run` gets them all. Or "
                      "build without it, with -DSKYBURST_WASM=OFF")
endif()

set(wasm_module ${PROJECT_BINARY_DIR}/wasm/bin/engine.wasm)
set(wasm_id ${PROJECT_BINARY_DIR}/wasm/engine_id.js)
include(ExternalProject)
ExternalProject_Add(
  wasm
  SOURCE_DIR ${PROJECT_SOURCE_DIR}
  BINARY_DIR ${PROJECT_BINARY_DIR}/wasm
  CMAKE_ARGS -DSKYBURST_ENGINE_ONLY=ON -DCMAKE_BUILD_TYPE=Release
             -DCMAKE_TOOLCHAIN_FILE=${CMAKE_CURRENT_LIST_DIR}/toolchain.cmake
             -DSKYBURST_LIBYAML_SOURCE=${SKYBURST_LIBYAML_SOURCE} -DSKYBURST_TESTS=${SKYBURST_TESTS}
             -DSKYBURST_WERROR=${SKYBURST_WERROR}
             -DCMAKE_C_COMPILER_LAUNCHER=${CMAKE_C_COMPILER_LAUNCHER}
  BUILD_ALWAYS ON
  BUILD_BYPRODUCTS ${wasm_module} ${wasm_id}
  INSTALL_COMMAND "")
