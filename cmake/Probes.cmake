# The probe headers and their CMake package lie beside bin/, so that a copied tree has them.
file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} include/graphsignal/*.h)
foreach(header ${headers})
  configure_file(${header} ${header} COPYONLY)
endforeach()

set(package ${PROJECT_BINARY_DIR}/lib/cmake/graphsignal)
configure_file(cmake/graphsignal-config.cmake ${package}/graphsignal-config.cmake COPYONLY)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(${package}/graphsignal-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
