add_library(floor MODULE floor.c)
target_link_libraries(floor PRIVATE inject base ledger nvidia_headers)

add_executable(probe_cost probe_cost.c)
