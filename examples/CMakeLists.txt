add_executable(principal-stresses principal_stresses.cpp)
target_link_libraries(principal-stresses PRIVATE shoal shoal_options)
add_test(NAME example-principal-stresses COMMAND principal-stresses)
set_tests_properties(example-principal-stresses PROPERTIES PASS_REGULAR_EXPRESSION "cell 999: -949 0 1049")
