# add_module(NAME dependency...) builds src/NAME as a static library.
#
# Each module's headers are reached through a folder that holds nothing else, so "NAME/file.h" is
# found only by the modules that depend on NAME and a wrong dependency fails to build.
function(add_module name)
  set(exported ${PROJECT_BINARY_DIR}/modules/${name})
  file(MAKE_DIRECTORY ${exported})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${name} ${exported}/${name} SYMBOLIC)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.c)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${exported})
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()
