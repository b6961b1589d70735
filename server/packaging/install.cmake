# What `cmake --install` puts in place, and the Debian package that `cpack` makes of it.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(here ${CMAKE_CURRENT_LIST_DIR})
set(made ${PROJECT_BINARY_DIR}/packaging)

# ---- Programs and their manuals ----

install(TARGETS skyburst skyburstd)

add_custom_command(
  OUTPUT ${made}/man1/skyburst.1.gz
  COMMAND sh ${here}/manuals.sh $<TARGET_FILE:skyburst> $<TARGET_FILE:skyburstd> ${made}/man1
  DEPENDS skyburst skyburstd ${here}/manuals.sh ${here}/manual.awk
  COMMENT "Making manual pages from --help"
  VERBATIM)
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_target(manuals ALL DEPENDS ${made}/man1/skyburst.1.gz)
  install(DIRECTORY ${made}/man1 TYPE MAN)
endif()

install(DIRECTORY docs examples proto TYPE DOC PATTERN __pycache__ EXCLUDE)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)

# The unit names the program by its full path, and the prefix is not final until installation.
install(CODE "
  set(bindir [[${CMAKE_INSTALL_BINDIR}]])
  get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE)
  get_filename_component(bindir \"\${bindir}\" ABSOLUTE BASE_DIR \"\${prefix}\")
  configure_file([[${here}/skyburst.service.in]] [[${made}/skyburst.service]] @ONLY)")
install(FILES ${made}/skyburst.service DESTINATION lib/systemd/system)

# ---- The library ----

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/skyburst)
install(TARGETS sb_installed EXPORT skyburst INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES common/include/skyburst.h TYPE INCLUDE)
install(EXPORT skyburst NAMESPACE skyburst:: FILE skyburst-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(${made}/skyburst-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${here}/skyburst-config.cmake ${made}/skyburst-config-version.cmake
        DESTINATION ${package_dir})

# Paths relative to the file itself hold wherever the tree is installed or moved.
file(RELATIVE_PATH to_includedir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${here}/skyburst.pc.in ${made}/skyburst.pc @ONLY)
install(FILES ${made}/skyburst.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# ---- The Debian package ----

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "Skyburst contributors" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
    "Runs particle scenes in shared rooms and streams them to viewers in terminals and browsers.
Holds the server, the client and the C library.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${here}/postinst ${here}/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# These are loaded at run time, so the programs' own links do not show them.
set(loaded "")
if(SKYBURST_HTTP)
  list(APPEND loaded libwebsockets-evlib-uv)
endif()
if(SKYBURST_TEXT)
  list(APPEND loaded libpangocairo-1.0-0 fonts-noto-core fonts-noto-color-emoji fonts-wqy-microhei)
endif()
list(JOIN loaded ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ffmpeg, pulseaudio-utils | pipewire-bin | alsa-utils")
include(CPack)
