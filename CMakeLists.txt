cmake_minimum_required(VERSION 3.20...4.0)
project(orbitmi VERSION 0.1.0 LANGUAGES CXX)

option(ORBITMI_PYTHON "Build the Python module" ${SKBUILD})
option(ORBITMI_TESTS "Build the C++ tests, which need nanoflann" OFF)

if(PROJECT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
if(ORBITMI_TESTS)
  enable_testing()
endif()

add_subdirectory(cpp)

if(ORBITMI_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  # Link-time optimisation could move AVX code into functions that any CPU runs.
  pybind11_add_module(_core NO_EXTRAS src/bindings/module.cpp)
  target_link_libraries(_core PRIVATE orbitmi::core)
  install(TARGETS _core DESTINATION orbitmi)
endif()
