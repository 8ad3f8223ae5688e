# Another project that links orbitmi::core: from its sources if ORBITMI_SOURCE names them, and
# otherwise from an installed package.
cmake_minimum_required(VERSION 3.20...4.0)
project(consumer LANGUAGES CXX)

if(ORBITMI_SOURCE)
  include(FetchContent)
  FetchContent_Declare(orbitmi SOURCE_DIR "${ORBITMI_SOURCE}")
  FetchContent_MakeAvailable(orbitmi)
else()
  find_package(orbitmi CONFIG REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE orbitmi::core)
