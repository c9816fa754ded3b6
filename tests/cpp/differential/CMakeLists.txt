add_executable(shoal-differential conditioning.cpp families.cpp lapack.cpp main.cpp subjects.cpp tally.cpp)
target_compile_options(shoal-differential PRIVATE -O2)
target_link_libraries(shoal-differential PRIVATE shoal_test_support LAPACK::LAPACK OpenMP::OpenMP_CXX)

add_test(NAME differential COMMAND shoal-differential --matrices 30000)
