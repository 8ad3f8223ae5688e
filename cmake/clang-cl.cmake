# Windows toolchain: the kernels use vector extensions that Microsoft's compiler lacks.
# A compiler or toolset that the user chose stays.
if(CMAKE_GENERATOR MATCHES "^Visual Studio")
  if(NOT CMAKE_GENERATOR_TOOLSET)
    set(CMAKE_GENERATOR_TOOLSET ClangCL)
  endif()
elseif(NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(ORBITMI_CLANG_CL clang-cl)
  if(ORBITMI_CLANG_CL)
    set(CMAKE_CXX_COMPILER "${ORBITMI_CLANG_CL}")
  endif()
endif()
