find_package(GTest REQUIRED)
find_package(Threads REQUIRED)

# The tests NAME-cpu and NAME-gpu of a program that obeys SHOAL_DEVICE, and exits with 77 if there is no GPU.
function(shoal_test_on_each_device name program)
  add_test(NAME ${name}-cpu COMMAND ${program})
  add_test(NAME ${name}-gpu COMMAND ${program})
  set_tests_properties(${name}-cpu PROPERTIES ENVIRONMENT SHOAL_DEVICE=cpu)
  set_tests_properties(${name}-gpu PROPERTIES ENVIRONMENT_MODIFICATION SHOAL_DEVICE=unset: SKIP_RETURN_CODE 77)
endfunction()

add_library(test_ilp64_blas SHARED ilp64_blas.c)
add_library(test_other_loader SHARED other_loader.c)
target_include_directories(test_other_loader PUBLIC ${PROJECT_SOURCE_DIR}/bindings/libaccel/include)
target_compile_definitions(test_other_loader INTERFACE OTHER_LOADER)
target_link_libraries(test_other_loader PRIVATE ${CMAKE_DL_LIBS})
target_link_options(test_ilp64_blas INTERFACE LINKER:--no-as-needed)

function(add_accel_test name)
  add_executable(shoal-${name}-test accel_test.c)
  target_link_libraries(shoal-${name}-test PRIVATE ${ARGN} shoal_options Threads::Threads m)
  shoal_test_on_each_device(${name} shoal-${name}-test)
endfunction()
add_accel_test(accel shoal_accel)
add_accel_test(accel-ilp64 test_ilp64_blas shoal_accel)
add_accel_test(accel-other-loader test_other_loader)

# Each library alone in a folder.
foreach(library accel accel_cuda)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/only_${library})
  add_custom_target(only_${library} ALL COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
    COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:shoal_${library}> ${folder})
endforeach()
set(lone_backend ${CMAKE_CURRENT_BINARY_DIR}/only_accel_cuda)
if(SHOAL_SANITIZE)
  # The sanitizers wrap dlopen, which then ignores run paths, and replace malloc, so that Shoal can only refuse.
  string(APPEND lone_backend :${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  set_tests_properties(accel-ilp64-cpu PROPERTIES PASS_REGULAR_EXPRESSION "routines with 64-bit integers")
endif()
set_property(TEST accel-other-loader-cpu accel-other-loader-gpu APPEND PROPERTY ENVIRONMENT LD_LIBRARY_PATH=${lone_backend})

add_test(NAME accel-missing-backend COMMAND shoal-accel-test)
set_tests_properties(accel-missing-backend PROPERTIES ENVIRONMENT LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/only_accel
  PASS_REGULAR_EXPRESSION "^libaccel: load_cuda: [^\n]*libaccel_cuda.so: cannot open[^\n]*\n$")

add_executable(shoal-accel-convergence-test no_convergence_test.cpp)
target_include_directories(shoal-accel-convergence-test PRIVATE ${PROJECT_SOURCE_DIR}/bindings)
target_link_libraries(shoal-accel-convergence-test PRIVATE shoal_accel_cuda shoal_options GTest::gtest_main)
add_test(NAME accel-no-convergence COMMAND shoal-accel-convergence-test)

add_executable(shoal-ilp64-refusal-test ilp64_refusal_test.c)
target_link_libraries(shoal-ilp64-refusal-test PRIVATE test_ilp64_blas shoal shoal_options)
add_test(NAME ilp64-refusal COMMAND shoal-ilp64-refusal-test)
