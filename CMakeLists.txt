cmake_minimum_required(VERSION 3.20...4.0)

string(COMPARE EQUAL "${CMAKE_CURRENT_SOURCE_DIR}" "${CMAKE_SOURCE_DIR}" orbitmi_top_level)
if(orbitmi_top_level AND CMAKE_HOST_WIN32 AND NOT CMAKE_TOOLCHAIN_FILE
   AND NOT DEFINED ENV{CMAKE_TOOLCHAIN_FILE})
  set(CMAKE_TOOLCHAIN_FILE "${CMAKE_CURRENT_SOURCE_DIR}/cmake/clang-cl.cmake")
endif()

file(STRINGS src/orbitmi/__init__.py orbitmi_version_line REGEX "^__version__ = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" orbitmi_release "${orbitmi_version_line}")
project(orbitmi VERSION ${orbitmi_release} LANGUAGES CXX)

# SKBUILD is also set when another Python package's build takes the core as a subdirectory.
set(orbitmi_wheel OFF)
set(orbitmi_standalone OFF)
if(orbitmi_top_level AND SKBUILD)
  set(orbitmi_wheel ON)
elseif(orbitmi_top_level)
  set(orbitmi_standalone ON)
endif()
option(ORBITMI_PYTHON "Build the Python module" ${orbitmi_wheel})
option(ORBITMI_INSTALL "Install the C++ library and its CMake package" ${orbitmi_standalone})
option(ORBITMI_TESTS "Build the C++ tests, which need nanoflann" OFF)
option(ORBITMI_WIDE_LEVEL "Emulate 64-byte vectors, to test them without AVX-512" ${ORBITMI_TESTS})

if(orbitmi_top_level AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
if(ORBITMI_TESTS)
  enable_testing()
endif()

add_subdirectory(cpp)

if(ORBITMI_INSTALL)
  include(cmake/install.cmake)
endif()

if(ORBITMI_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  add_custom_command(
    OUTPUT capi.cpp
    COMMAND Python::Interpreter -m cython -3 --cplus --module-name orbitmi.capi
            -I "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/src/bindings/capi.pyx" -o capi.cpp
    DEPENDS src/bindings/capi.pyx src/orbitmi/capi.pxd
    VERBATIM)
  # Link-time optimisation could move AVX code into functions that any CPU runs.
  # The Cython API shares this file, so that the wheel holds the core once; capi.py loads it.
  file(GLOB bindings CONFIGURE_DEPENDS src/bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${bindings} "${PROJECT_BINARY_DIR}/capi.cpp")
  set_target_properties(_core PROPERTIES CXX_SCAN_FOR_MODULES OFF)
  target_include_directories(_core PRIVATE src/bindings)
  target_precompile_headers(_core PRIVATE <pybind11/numpy.h> <pybind11/stl.h>)
  set_source_files_properties("${PROJECT_BINARY_DIR}/capi.cpp" PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  target_link_libraries(_core PRIVATE orbitmi::core)
  install(TARGETS _core DESTINATION orbitmi)
endif()
