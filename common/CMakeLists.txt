set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

sb_dependency(libuv HEADER uv.h LIBRARIES uv PACKAGE libuv1-dev)
sb_dependency(zstd HEADER zstd.h LIBRARIES zstd PACKAGE libzstd-dev)
sb_dependency(xxhash HEADER xxhash.h LIBRARIES xxhash PACKAGE libxxhash-dev)
sb_dependency(jansson HEADER jansson.h LIBRARIES jansson PACKAGE libjansson-dev)
sb_dependency(uriparser HEADER uriparser/Uri.h LIBRARIES uriparser PACKAGE liburiparser-dev)
sb_dependency(nettle HEADER nettle/sha2.h LIBRARIES nettle PACKAGE nettle-dev)
sb_dependency(libcsv HEADER csv.h LIBRARIES csv PACKAGE libcsv-dev)
sb_dependency(libspng HEADER spng.h LIBRARIES spng PACKAGE libspng-dev)
sb_dependency(zlib HEADER zlib.h LIBRARIES z PACKAGE zlib1g-dev)
sb_dependency(libjpeg HEADER jpeglib.h LIBRARIES jpeg PACKAGE libjpeg62-turbo-dev
              OPTION SKYBURST_JPEG)
sb_dependency(libexif HEADER libexif/exif-data.h LIBRARIES exif PACKAGE libexif-dev
              OPTION SKYBURST_JPEG)
sb_dependency(libwebp HEADER webp/decode.h LIBRARIES webp PACKAGE libwebp-dev OPTION SKYBURST_WEBP)
sb_dependency(webpdemux HEADER webp/demux.h LIBRARIES webpdemux PACKAGE libwebp-dev
              OPTION SKYBURST_WEBP)
sb_dependency(libtiff HEADER tiffio.h LIBRARIES tiff PACKAGE libtiff-dev OPTION SKYBURST_TIFF)
sb_dependency(cgif HEADER cgif.h LIBRARIES cgif PACKAGE libcgif-dev OPTION SKYBURST_GIF)
sb_dependency(qrencode HEADER qrencode.h LIBRARIES qrencode PACKAGE libqrencode-dev OPTION SKYBURST_QR)
sb_dependency(expat HEADER expat.h LIBRARIES expat PACKAGE libexpat1-dev OPTION SKYBURST_XML)
sb_dependency(libplist HEADER plist/plist.h LIBRARIES plist-2.0 PACKAGE libplist-dev
              OPTION SKYBURST_XML)

# Only its headers: assets/text_layout.c opens the library when it is first needed.
find_package(PkgConfig QUIET)
pkg_check_modules(pango QUIET pangocairo)
option(SKYBURST_TEXT "Build with Pango, for shells of text" ${pango_FOUND})
if(SKYBURST_TEXT AND NOT pango_FOUND)
  message(FATAL_ERROR "Pango is missing: install libpango1.0-dev (Debian), or use ./run")
endif()

# The layers, from the bottom: see docs/architecture.md.
include(portable.cmake)
sb_library(sb_platform FOLDERS platform LINKS sb_base Threads::Threads deps::jansson deps::xxhash
                                              ${CMAKE_DL_LIBS})
sb_library(sb_image FOLDERS image LINKS sb_platform deps::libspng deps::zlib deps::libjpeg deps::libexif
                                        deps::webpdemux deps::libwebp deps::libtiff deps::cgif
                                        deps::qrencode)
sb_library(sb_assets FOLDERS assets LINKS sb_scene sb_image deps::nettle deps::libcsv
                                          deps::expat deps::libplist ${CMAKE_DL_LIBS})
target_include_directories(sb_assets SYSTEM PRIVATE ${pango_INCLUDE_DIRS})
target_compile_definitions(sb_assets PUBLIC SKYBURST_TEXT=$<BOOL:${SKYBURST_TEXT}>)
sb_library(sb_reference FOLDERS reference LINKS sb_scene sb_platform)
sb_library(sb_follower FOLDERS follower LINKS sb_inputs deps::zlib)
sb_library(sb_sound FOLDERS sound LINKS sb_wire deps::zlib)
sb_library(sb_recording FOLDERS recording LINKS sb_follower sb_platform)
sb_library(sb_net FOLDERS net LINKS sb_follower sb_platform deps::libuv deps::uriparser deps::nettle)

# The installed library is one object: what the functions of skyburst.h reach in sim and base, with
# every other symbol made local so that none can clash with a program's own.
set(public_header ${CMAKE_CURRENT_SOURCE_DIR}/include/skyburst.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${public_header})
file(STRINGS ${public_header} symbols REGEX "^[a-z].*[ *]sb_[a-z_]+\\(")
list(FILTER symbols EXCLUDE REGEX "^typedef")
list(TRANSFORM symbols REPLACE "^[^(]*[ *](sb_[a-z_]+)\\(.*" "\\1")
list(FILTER symbols INCLUDE REGEX "^sb_")
list(TRANSFORM symbols PREPEND --require-defined= OUTPUT_VARIABLE required)
list(TRANSFORM symbols PREPEND --keep-global-symbol= OUTPUT_VARIABLE kept)
add_custom_command(
  OUTPUT skyburst.o
  COMMAND ${CMAKE_LINKER} -r ${required} $<TARGET_FILE:sb_sim> $<TARGET_FILE:sb_base> -o skyburst.o
  COMMAND ${CMAKE_OBJCOPY} ${kept} skyburst.o
  DEPENDS sb_sim sb_base
  VERBATIM)
add_library(sb_installed STATIC skyburst.o)
set_target_properties(sb_installed PROPERTIES OUTPUT_NAME skyburst EXPORT_NAME skyburst
                                              LINKER_LANGUAGE C)
target_link_libraries(sb_installed PUBLIC m Threads::Threads)
