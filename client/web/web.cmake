# Bundles the page into the build folder, and sets `page_files` to what the server is to embed.
# npm works on copies of the manifests there, so the source tree stays clean, and only when they
# change. Nothing here is reached with SKYBURST_WEB=OFF.

find_program(SKYBURST_NODE NAMES node nodejs)
find_program(SKYBURST_NPM npm)
if(NOT SKYBURST_NODE OR NOT SKYBURST_NPM)
  message(FATAL_ERROR "The browser viewer needs Node.js 18 or later and npm: install nodejs and "
                      "npm (Debian), or build without it with -DSKYBURST_WEB=OFF")
endif()

set(web ${CMAKE_CURRENT_LIST_DIR})
set(work ${PROJECT_BINARY_DIR}/web)
set(installed ${work}/node_modules/.package-lock.json)
set(esbuild ${CMAKE_COMMAND} -E env NODE_PATH=${work}/node_modules
            ${work}/node_modules/.bin/esbuild --bundle --format=esm --log-level=warning)
file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${web}/src/*)
configure_file(${web}/package.json ${work}/package.json COPYONLY)
configure_file(${web}/package-lock.json ${work}/package-lock.json COPYONLY)

add_custom_command(
  OUTPUT ${installed}
  COMMAND ${SKYBURST_NPM} ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund
          --loglevel=error
  DEPENDS ${work}/package.json ${work}/package-lock.json
  WORKING_DIRECTORY ${work}
  COMMENT "Installing the page's npm packages"
  VERBATIM)

# Only an admin's page loads admin.js and admin.css. chunk.js is what app.js shares with them.
set(bundled ${work}/app.js ${work}/chunk.js ${work}/app.css ${work}/admin.js ${work}/admin.css)
set(page_files ${web}/static/index.html ${web}/static/icon.svg ${bundled})
set(minify ${esbuild} --minify --target=es2022)

include(${PROJECT_SOURCE_DIR}/client/wasm/wasm.cmake)
if(SKYBURST_WASM)
  set(engine_id ${wasm_id})
  add_dependencies(sb_server_http wasm)
  list(APPEND page_files ${work}/engine.js ${work}/preview.js ${work}/engine.wasm)
  add_custom_command(
    OUTPUT ${work}/engine.js ${work}/preview.js ${work}/engine.wasm
    COMMAND ${minify} --format=iife --outfile=${work}/engine.js ${web}/src/engine/worker.ts
    COMMAND ${minify} --format=iife --outfile=${work}/preview.js ${web}/src/preview/worker.ts
    COMMAND ${CMAKE_COMMAND} -E copy ${wasm_module} ${work}/engine.wasm
    DEPENDS ${installed} ${web_sources} ${wasm_module}
    COMMENT "Bundling the page's engine"
    VERBATIM)
else()
  set(engine_id ${work}/no_engine_id.js)
  file(CONFIGURE OUTPUT ${engine_id} CONTENT "export const ENGINE_ID = '';\n")
endif()

add_custom_command(
  OUTPUT ${bundled}
  COMMAND ${minify} --inject:${engine_id} --outdir=${work} --entry-names=[name] --splitting
          --chunk-names=[name] ${web}/src/app.ts ${web}/src/style/app.css ${web}/src/style/admin.css
  DEPENDS ${installed} ${web_sources} ${engine_id}
  COMMENT "Bundling the page"
  VERBATIM)

if(SKYBURST_TESTS)
  file(GLOB programs CONFIGURE_DEPENDS ${web}/test/*.ts)
  file(GLOB support CONFIGURE_DEPENDS ${web}/test/support/*.ts)
  list(TRANSFORM programs REPLACE ".*/(.*)\\.ts$" "${work}/test/\\1.js" OUTPUT_VARIABLE bundles)
  add_custom_command(
    OUTPUT ${bundles} ${work}/test/replay.js ${work}/test/mix.js
    COMMAND ${esbuild} --platform=node --external:playwright-core --external:yaml
            --outdir=${work}/test ${programs}
    COMMAND ${esbuild} --outdir=${work}/test ${web}/test/support/replay.ts ${web}/test/support/mix.ts
    DEPENDS ${installed} ${web_sources} ${programs} ${support}
    COMMENT "Bundling the page's tests"
    VERBATIM)
  add_custom_target(web_tests ALL DEPENDS ${bundles})
  add_dependencies(web_tests sb_server_http) # Or both targets would run npm, at once.

  enable_testing()
  list(FILTER bundles INCLUDE REGEX "\\.test\\.js$")
  foreach(bundle ${bundles})
    get_filename_component(name ${bundle} NAME_WE)
    add_test(NAME browser/${name} COMMAND ${SKYBURST_NODE} ${bundle})
    set_tests_properties(
      browser/${name} PROPERTIES LABELS browser TIMEOUT 600 PROCESSORS 2 ENVIRONMENT
      "SKYBURST_BUILD=${PROJECT_BINARY_DIR};SKYBURST_SOURCE=${PROJECT_SOURCE_DIR}")
  endforeach()
endif()
