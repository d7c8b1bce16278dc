add_library(fake_nvml_objects OBJECT devices.c events.c fields.c gpm.c readings.c steering.c)
target_link_libraries(fake_nvml_objects PUBLIC nvidia_headers)
set_target_properties(fake_nvml_objects PROPERTIES C_VISIBILITY_PRESET default)

# add_fake_nvml(TARGET FOLDER symbol...) links a libnvidia-ml.so.1 that lacks these symbols.
function(add_fake_nvml target folder)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  set(hidden ${ARGN} *)
  file(GENERATE OUTPUT ${script} CONTENT "{ global: nvml*; local: ${hidden}; };\n")
  add_library(${target} MODULE)
  target_link_libraries(${target} PRIVATE fake_nvml_objects)
  target_link_options(${target} PRIVATE -Wl,--version-script=${script})
  set_target_properties(${target} PROPERTIES
                        OUTPUT_NAME nvidia-ml SUFFIX .so.1 LINK_DEPENDS ${script}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fakes/${folder})
endfunction()

add_fake_nvml(fake_nvml nvml)
add_fake_nvml(fake_nvml_old nvml/old
              nvmlDeviceGetMemoryInfo_v2 nvmlDeviceGetCurrentClocksEventReasons
              nvmlDeviceGetTotalEnergyConsumption nvmlDeviceGetArchitecture nvmlEventSetWait_v2
              nvmlGpmSampleAlloc nvmlGpmSampleGet nvmlGpmMetricsGet)
add_fake_nvml(fake_nvml_ancient nvml/ancient nvmlInit_v2)
