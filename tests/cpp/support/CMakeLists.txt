# Input matrices, judges and device memory, for both the tests and the benchmark.
add_library(shoal_test_support STATIC
  data.cpp eigen_jobs.cpp job.cpp jobs.cpp large_problems.cpp linear_jobs.cpp memory.cpp placed.cpp reference.cpp
  stacks.cpp)
target_compile_options(shoal_test_support PRIVATE -O2)
target_include_directories(shoal_test_support PUBLIC ..)
target_link_libraries(shoal_test_support PUBLIC shoal shoal_options)
target_compile_definitions(shoal_test_support PUBLIC SHOAL_HAS_CUDA=$<BOOL:${SHOAL_CUDA}>)
target_compile_options(shoal_test_support PUBLIC $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fcx-limited-range>)
if(SHOAL_CUDA)
  target_link_libraries(shoal_test_support PUBLIC CUDA::cudart_static)
endif()
