find_package(Eigen3 REQUIRED)

set(SHOAL_PEER_ARCH native CACHE STRING "The -march for Eigen, the peer that is compiled here")
add_library(shoal_eigen_peer OBJECT eigen_peer.cpp)
target_compile_options(shoal_eigen_peer PRIVATE -march=${SHOAL_PEER_ARCH})
target_link_libraries(shoal_eigen_peer PRIVATE Eigen3::Eigen)

add_library(shoal_lapack_peer OBJECT cpu_lapack.cpp)
target_compile_options(shoal_lapack_peer PRIVATE -O2)
target_link_libraries(shoal_lapack_peer PUBLIC shoal_test_support LAPACK::LAPACK)

add_executable(shoal-bench cpu.cpp cpu_pca.cpp main.cpp report.cpp row.cpp)
target_compile_options(shoal-bench PRIVATE -O2)
target_link_libraries(shoal-bench PRIVATE shoal_eigen_peer shoal_lapack_peer OpenMP::OpenMP_CXX)
if(SHOAL_CUDA)
  target_sources(shoal-bench PRIVATE gpu.cpp gpu_eigh_peers.cpp gpu_linear_peers.cpp gpu_pca.cpp gpu_triangles.cpp
    gpu_offload.cpp gpu_potrf.cpp)
  target_link_libraries(shoal-bench PRIVATE CUDA::cublas CUDA::cusolver)
endif()

add_executable(shoal-sweep sweep/arguments.cpp sweep/cpu.cpp sweep/main.cpp)
target_compile_options(shoal-sweep PRIVATE -O1)
target_link_libraries(shoal-sweep PRIVATE shoal_lapack_peer OpenMP::OpenMP_CXX)
if(SHOAL_CUDA)
  target_sources(shoal-sweep PRIVATE sweep/gpu.cpp sweep/gpu_peers.cpp)
  target_link_libraries(shoal-sweep PRIVATE CUDA::cublas CUDA::cusolver)
endif()

if(SHOAL_TESTS)
  add_test(NAME benchmark-checks-its-answers COMMAND
    shoal-bench cpu-eigh-3 cpu-eigh-5 cpu-eigvals-8 cpu-eig-4 cpu-solve-4 --all-types --batch 100)
  add_test(NAME benchmark-checks-its-components COMMAND shoal-bench cpu-pca)
endif()
