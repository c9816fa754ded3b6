add_executable(principal-stresses principal_stresses.cpp)
target_link_libraries(principal-stresses PRIVATE shoal shoal_options)
add_test(NAME example-principal-stresses COMMAND principal-stresses)
set_tests_properties(example-principal-stresses PROPERTIES PASS_REGULAR_EXPRESSION "cell 999: -949 0 1049")

# It needs Shoal's headers and nothing else. Without CUDA it is plain C++.
add_executable(own-kernel own_kernel.cu)
target_include_directories(own-kernel PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(own-kernel PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
if(NOT SHOAL_CUDA)
  set_source_files_properties(own_kernel.cu PROPERTIES LANGUAGE CXX)
endif()
add_test(NAME example-own-kernel COMMAND own-kernel)

if(SHOAL_FORTRAN)
  add_executable(density-matrix density_matrix.f90)
  target_link_libraries(density-matrix PRIVATE shoal_fortran shoal_options)
  add_test(NAME example-density-matrix COMMAND density-matrix)
endif()
