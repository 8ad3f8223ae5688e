# Each file is one suite, and `orbitmi_tests SUITE...` runs only those.
find_package(nanoflann REQUIRED)

file(GLOB sources RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS *_test.cpp)
list(TRANSFORM sources REPLACE "_test\\.cpp$" "" OUTPUT_VARIABLE suites)
add_executable(orbitmi_tests check.cpp samples.cpp ${sources})
orbitmi_configure(orbitmi_tests)
target_link_libraries(orbitmi_tests PRIVATE orbitmi::core nanoflann::nanoflann)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # std::thread::join, which threads_test.cpp counts.
  target_link_options(orbitmi_tests PRIVATE LINKER:--wrap=_ZNSt6thread4joinEv)
endif()

foreach(suite IN LISTS suites)
  add_test(NAME ${suite} COMMAND orbitmi_tests ${suite})
  set_tests_properties(${suite} PROPERTIES TIMEOUT 600)
endforeach()
