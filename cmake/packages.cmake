# `cpack` in the build folder makes a tarball, and on Debian or Ubuntu a .deb too, in packages/.
set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME
    meshwave-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The meshwave developers" CACHE STRING "The maintainer of the .deb")
set(CPACK_PACKAGE_DESCRIPTION
    "A program that solves PDEs typed in a file, and its C++20 library with headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_SOURCE_GENERATOR "")

# Sets `result` to the Debian packages that own the files of imported libraries, where any does.
function(packages_owning result)
  set(packages "")
  foreach(target IN LISTS ARGN)
    get_target_property(library ${target} LOCATION)
    file(REAL_PATH ${library} library)
    execute_process(COMMAND dpkg-query --search ${library} OUTPUT_VARIABLE owner ERROR_QUIET)
    string(REGEX MATCH "^[^:]+" owner "${owner}")
    list(APPEND packages ${owner})
  endforeach()
  list(JOIN packages ", " packages)
  set(${result} "${packages}" PARENT_SCOPE)
endfunction()

find_program(MESHWAVE_SHLIBDEPS dpkg-shlibdeps)
# Libraries from conda belong to no Debian package.
if(MESHWAVE_SHLIBDEPS AND NOT EXISTS ${FFTW_fftw3_PREFIX}/conda-meta)
  list(APPEND CPACK_GENERATOR DEB)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  if(MESHWAVE_HAS_CUDA)
    # NVIDIA's packages do not declare their libraries, so dpkg-shlibdeps passes over them.
    packages_owning(CPACK_DEBIAN_PACKAGE_DEPENDS CUDA::cudart CUDA::cufft)
  endif()
endif()

include(CPack)
