set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

function(require found what)
  if(NOT found)
    message(FATAL_ERROR "${what} is missing. `make setup` installs it.")
  endif()
endfunction()

# Static, so that the build runs on machines that have none of these packages.
function(add_static_dependency name header)
  add_library(${name} INTERFACE)
  find_path(${name}_INCLUDE ${header})
  require("${${name}_INCLUDE}" ${header})
  target_include_directories(${name} SYSTEM INTERFACE ${${name}_INCLUDE})
  foreach(library ${ARGN})
    find_library(${library}_ARCHIVE lib${library}.a)
    require("${${library}_ARCHIVE}" lib${library}.a)
    target_link_libraries(${name} INTERFACE ${${library}_ARCHIVE})
  endforeach()
endfunction()

add_static_dependency(libevent event2/http.h event_extra event_core)
add_static_dependency(libiberty libiberty/demangle.h iberty)
add_static_dependency(json_c json-c/json.h json-c)
add_static_dependency(ncurses curses.h ncursesw tinfo)

# NVIDIA's headers are needed to build; its libraries are loaded at run time.
add_library(nvidia_headers INTERFACE)
foreach(header cupti.h cuda.h nvml.h nvtx3/nvToolsExt.h)
  string(MAKE_C_IDENTIFIER ${header}_INCLUDE folder)
  find_path(${folder} ${header}
            HINTS ${PROJECT_SOURCE_DIR}/.deps/cuda ENV CUDA_HOME /usr/local/cuda
            PATH_SUFFIXES include extras/CUPTI/include)
  require("${${folder}}" "NVIDIA's ${header}")
  target_include_directories(nvidia_headers SYSTEM INTERFACE ${${folder}})
endforeach()
