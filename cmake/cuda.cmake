# Sets MESHWAVE_HAS_CUDA, and enables the CUDA language where a usable nvcc is found.
set(MESHWAVE_HAS_CUDA OFF)
set(MESHWAVE_FOR_ALL_GPUS OFF)

if(MESHWAVE_CUDA AND NOT CMAKE_CUDA_COMPILER)
  find_program(MESHWAVE_NVCC nvcc HINTS ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(MESHWAVE_NVCC AND NOT DEFINED ENV{CUDACXX})
    set(ENV{CUDACXX} ${MESHWAVE_NVCC})
  endif()
  include(CheckLanguage)
  check_language(CUDA)
endif()

if(MESHWAVE_CUDA AND CMAKE_CUDA_COMPILER)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Turing's PTX, and no machine code by CMake's hand: that is made below.
    set(meshwave_default_architectures 75-virtual)
  endif()
  enable_language(CUDA)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12)
    message(WARNING "C++20 device code needs CUDA 12, but this is ${CMAKE_CUDA_COMPILER_VERSION}.")
  else()
    set(MESHWAVE_HAS_CUDA ON)
    if(meshwave_default_architectures AND PROJECT_IS_TOP_LEVEL)
      set(CMAKE_CUDA_ARCHITECTURES "${meshwave_default_architectures}"
          CACHE STRING "GPU architectures to compile for" FORCE)
    elseif(meshwave_default_architectures)
      # That entry belongs to the parent project.
      set(MESHWAVE_CUDA_ARCHITECTURES "${meshwave_default_architectures}"
          CACHE STRING "GPU architectures to compile meshwave for")
    endif()
    if(MESHWAVE_CUDA_ARCHITECTURES)
      set(CMAKE_CUDA_ARCHITECTURES ${MESHWAVE_CUDA_ARCHITECTURES})
    endif()
    if(CMAKE_CUDA_ARCHITECTURES STREQUAL 75-virtual)
      set(MESHWAVE_FOR_ALL_GPUS ON)
      # No kernel asks which card it is on, so each is compiled once and assembled for each card. A
      # driver could do that too, but not one that is older than the toolkit.
      set(cards sm_75 sm_80 sm_90)
      if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.8)
        list(APPEND cards sm_100 sm_120)
      endif()
      list(TRANSFORM cards PREPEND --generate-code=arch=compute_75,code=)
      add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${cards}>")
    endif()
    if(CMAKE_VERSION VERSION_LESS 3.25.2)
      # Older versions do not know that nvcc has C++20.
      set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
      set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
      list(APPEND CMAKE_CUDA_COMPILE_FEATURES cuda_std_20)
    endif()
    set(CMAKE_CUDA_STANDARD 20)
    set(CMAKE_CUDA_STANDARD_REQUIRED ON)
    set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
    find_package(CUDAToolkit REQUIRED)
  endif()
endif()

message(STATUS "meshwave: cuda back end ${MESHWAVE_HAS_CUDA}")
