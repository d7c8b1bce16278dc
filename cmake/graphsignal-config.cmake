# find_package(graphsignal) gives graphsignal::probe, the headers for probes.
if(NOT TARGET graphsignal::probe)
  get_filename_component(graphsignal_INCLUDE_DIR "${CMAKE_CURRENT_LIST_DIR}/../../../include" ABSOLUTE)
  add_library(graphsignal::probe INTERFACE IMPORTED)
  # Before glibc 2.34, a program needs libdl to reach the profiler without CUDA.
  set_target_properties(graphsignal::probe PROPERTIES
                        INTERFACE_INCLUDE_DIRECTORIES "${graphsignal_INCLUDE_DIR}"
                        INTERFACE_LINK_LIBRARIES "${CMAKE_DL_LIBS}")
endif()
