# Nothing installed holds the prefix, so the whole tree may be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/meshwave)

# The library remembers where its own dependencies are, so its users need not find them.
set_target_properties(meshwave PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS meshwave EXPORT meshwave INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT meshwave NAMESPACE meshwave:: FILE meshwaveConfig.cmake
        DESTINATION ${package_folder})
write_basic_package_version_file(meshwaveConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/meshwaveConfigVersion.cmake DESTINATION ${package_folder})

install(CODE "
  set(SOURCES \"${PROJECT_SOURCE_DIR}/src\")
  get_filename_component(DESTINATION \"${CMAKE_INSTALL_INCLUDEDIR}\" ABSOLUTE
                         BASE_DIR \"\${CMAKE_INSTALL_PREFIX}/\")
  include(\"${CMAKE_CURRENT_LIST_DIR}/public_headers.cmake\")"
  COMPONENT headers)

file(RELATIVE_PATH headers_from_library
     ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(GENERATE OUTPUT meshwave.pc CONTENT "libdir=\${pcfiledir}/..
includedir=\${libdir}/${headers_from_library}

Name: meshwave
Description: ${PROJECT_DESCRIPTION}
Version: ${PROJECT_VERSION}
Cflags: -I\${includedir} -DMESHWAVE_HAS_CUDA=$<BOOL:${MESHWAVE_HAS_CUDA}> -DMESHWAVE_HAS_MPI=$<BOOL:${MESHWAVE_HAS_MPI}>
Libs: -L\${libdir} -lmeshwave
")
install(FILES ${PROJECT_BINARY_DIR}/meshwave.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(MESHWAVE_PROGRAM)
  file(RELATIVE_PATH library_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(TARGET meshwave_cli APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${library_from_program}")
  set_target_properties(meshwave_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS meshwave_cli)
endif()

if(PROJECT_IS_TOP_LEVEL)
  install(FILES README.md CHANGELOG.md CONTRIBUTING.md TYPE DOC)
  install(DIRECTORY docs examples TYPE DOC)
  include(${CMAKE_CURRENT_LIST_DIR}/packages.cmake)
endif()
