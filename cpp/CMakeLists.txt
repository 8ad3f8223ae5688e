# The C++ core. Other projects link orbitmi::core.
find_package(Threads REQUIRED)

if(MSVC AND NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "orbitmi's kernels use GCC's vector extensions. On Windows, use clang-cl: "
                      "set CMAKE_GENERATOR_TOOLSET=ClangCL.")
endif()

file(GLOB_RECURSE orbitmi_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER orbitmi_sources EXCLUDE REGEX "/kernels\\.cpp$")
add_library(orbitmi_core STATIC ${orbitmi_sources})
add_library(orbitmi::core ALIAS orbitmi_core)
target_link_libraries(orbitmi_core PUBLIC Threads::Threads)
set_target_properties(orbitmi_core PROPERTIES EXPORT_NAME core)

function(orbitmi_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/src")
  set_target_properties(${target} PROPERTIES
    CXX_SCAN_FOR_MODULES OFF POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden CXX_EXTENSIONS OFF)
  if(NOT MSVC)
    # Fused multiply-adds would make results differ between CPUs.
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-psabi -ffp-contract=off -fno-math-errno)
  endif()
endfunction()
orbitmi_configure(orbitmi_core)
# Most files take longer to read these than to compile their own code.
target_precompile_headers(orbitmi_core PRIVATE
  <algorithm> <array> <atomic> <cmath> <functional> <memory> <numeric> <optional> <span> <stdexcept> <vector>)

# One source for every instruction level; the remaining arguments are compiler flags.
function(orbitmi_add_level name vector_bytes)
  add_library(orbitmi_${name} OBJECT src/kernels/kernels.cpp)
  orbitmi_configure(orbitmi_${name})
  target_compile_definitions(orbitmi_${name} PRIVATE
    ORBITMI_LEVEL=${name} ORBITMI_VECTOR_BYTES=${vector_bytes})
  target_compile_options(orbitmi_${name} PRIVATE ${ARGN})
  target_sources(orbitmi_core PRIVATE $<TARGET_OBJECTS:orbitmi_${name}>)
endfunction()

orbitmi_add_level(baseline 16)

# Asks the compiler, since CMAKE_SYSTEM_PROCESSOR names the host in a macOS cross build.
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("
  #ifndef __x86_64__
  #error
  #endif
  int main() {}" ORBITMI_X86)
if(ORBITMI_X86)
  target_compile_definitions(orbitmi_core PRIVATE ORBITMI_X86)
  orbitmi_add_level(avx2 32 -mavx2 -mbmi -mbmi2)
  orbitmi_add_level(avx512 64 -mavx2 -mbmi -mbmi2 -mavx512f -mavx512dq -mavx512vl)
endif()

if(ORBITMI_WIDE_LEVEL)
  target_compile_definitions(orbitmi_core PRIVATE ORBITMI_WIDE_LEVEL)
  orbitmi_add_level(wide 64)
endif()

if(ORBITMI_TESTS)
  add_subdirectory(tests)
endif()
