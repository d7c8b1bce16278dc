find_library(cmocka_LIBRARY cmocka)
require("${cmocka_LIBRARY}" cmocka)

# add_unit_test(NAME module...) builds test_NAME.c as unit/test_NAME, which test_unit.py runs.
function(add_unit_test name)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE ${ARGN} base ${cmocka_LIBRARY})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unit)
endfunction()

add_unit_test(access sidecar)
add_unit_test(json_writer formats)
add_unit_test(ledger ledger)
add_unit_test(redaction sources)
add_unit_test(schedule channel)
add_unit_test(store store)
add_unit_test(table)
add_unit_test(text)
add_unit_test(utf8)
