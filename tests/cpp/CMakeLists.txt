find_package(GTest REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS context)
find_package(Eigen3 REQUIRED)

# The tests' own code is built for short compile times; the library's speed does not depend on it.
add_executable(shoal-tests
  support/emulated_gpu.cpp  # First, as it takes longest.
  concurrency_test.cpp eig_accuracy_test.cpp eigh_accuracy_test.cpp eigh_algorithm_test.cpp emulated_team_test.cpp
  jones_test.cpp lauum_test.cpp layout_test.cpp linear_accuracy_test.cpp logarithm_test.cpp matmul_test.cpp
  misuse_test.cpp pca_test.cpp pencil_accuracy_test.cpp routing_test.cpp row_kernels_test.cpp substitution_test.cpp
  tiling_test.cpp view_test.cpp
  support/emulated_direct.cpp support/emulated_single_solve.cpp support/emulated_slabs.cpp support/emulated_stages.cpp support/emulated_team.cpp support/targets.cpp
  ${PROJECT_SOURCE_DIR}/src/core/overlap.cpp)
target_compile_options(shoal-tests PRIVATE -O1)
target_compile_definitions(shoal-tests PRIVATE SHOAL_QUICK_BUILD)
target_link_libraries(shoal-tests PRIVATE shoal_test_support GTest::gtest_main Boost::context Eigen3::Eigen)
if(SHOAL_CUDA)
  target_sources(shoal-tests PRIVATE cuda_test.cpp offload_test.cpp out_of_core_test.cpp pca_cuda_test.cpp)
  target_sources(shoal-tests PRIVATE exhaustion_test.cpp huge_test.cpp large_eigh_test.cpp large_linear_test.cpp
    sweep_test.cpp)
endif()

add_subdirectory(differential)

add_executable(shoal-c-test c_api_test.c)
target_link_libraries(shoal-c-test PRIVATE shoal shoal_options m)

add_test(NAME c-api COMMAND shoal-c-test)
add_test(NAME core-and-emulated-gpu COMMAND shoal-tests --gtest_brief=1 --gtest_filter=-*/Cpu*:*/Gpu*)
add_test(NAME cpu COMMAND shoal-tests --gtest_brief=1 --gtest_filter=*/Cpu*-*LimitsOfAGrid*)
add_test(NAME cpu-long-batches COMMAND shoal-tests --gtest_brief=1 --gtest_filter=*LimitsOfAGrid*/Cpu*)
set_tests_properties(cpu-long-batches PROPERTIES COST 100)  # It takes longest, and so starts first.
add_test(NAME gpu COMMAND shoal-tests --gtest_brief=1 --gtest_filter=*/Gpu*)
set(may_lack_hardware gpu)
foreach(set baseline avx2)
  if(set STREQUAL SHOAL_WIDEST_ISA)
    break()
  endif()
  add_test(NAME cpu-${set} COMMAND shoal-tests --gtest_brief=1 --gtest_filter=*/Cpu:*/CpuLane*-Routing.EveryRoute*:*LimitsOfAGrid*)
  set_tests_properties(cpu-${set} PROPERTIES ENVIRONMENT SHOAL_ISA=${set})
  list(APPEND may_lack_hardware cpu-${set})
endforeach()
set_tests_properties(${may_lack_hardware} PROPERTIES SKIP_REGULAR_EXPRESSION "PASSED  . 0 tests..\\[  SKIPPED")
