# What find_package(orbitmi CONFIG) reads.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(orbitmi_package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/orbitmi")
install(TARGETS orbitmi_core EXPORT orbitmi)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/cpp/include/" DESTINATION include)
install(EXPORT orbitmi NAMESPACE orbitmi:: FILE orbitmi-targets.cmake
  DESTINATION "${orbitmi_package_dir}")
write_basic_package_version_file("${PROJECT_BINARY_DIR}/orbitmi-config-version.cmake"
  COMPATIBILITY SameMinorVersion)
install(FILES
  "${CMAKE_CURRENT_LIST_DIR}/orbitmi-config.cmake"
  "${PROJECT_BINARY_DIR}/orbitmi-config-version.cmake"
  DESTINATION "${orbitmi_package_dir}")
