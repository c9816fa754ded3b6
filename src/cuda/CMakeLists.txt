set(CMAKE_CUDA_STANDARD 20)
if(CMAKE_VERSION VERSION_LESS 3.25.2)  # Debian 12 has 3.25.1, which does not know the flag.
  add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
endif()
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)

add_library(shoal_cuda MODULE
  backend.cpp block_cholesky.cpp block_steps.cu cholesky_panel.cu cublas.cpp cusolver.cpp device_limits.cu eig_host.cpp
  eigh_cusolver.cpp eigh_large.cpp eigh_staged.cpp few_columns.cu frame_kernels.cu jones.cu jones_offload.cpp
  linear_large.cpp linear_slabbed.cpp linear_vendor.cpp offload.cpp pencil_stepped.cpp product_cublas.cpp product_offload.cpp reflectors.cu
  runtime.cpp small_kernels.cu solvers.cpp staging.cpp streamed_factor.cpp streamed_substitution.cpp tile_mover.cpp
  triangle_tiled.cpp tridiagonal_eigen.cu)
target_link_libraries(shoal_cuda PRIVATE shoal shoal_options CUDA::cudart_static CUDA::cublas CUDA::cusolver
  ${CMAKE_DL_LIBS})
target_link_options(shoal_cuda PRIVATE LINKER:--as-needed LINKER:--no-undefined)

foreach(type IN LISTS shoal_element_types)
  add_library(shoal_cuda_${type} OBJECT
    direct_factors.cu direct_solve.cu eig_block.cu eig_team.cu eigh_block.cu eigh_lane.cu eigh_stages.cu eigh_team.cu
    linear_dense.cu linear_lane.cu linear_slabs.cu linear_team.cu product.cu product_direct.cu single_solve.cu
    triangle.cu triangle_block.cu vendor_io.cu warp_cholesky.cu)
  target_compile_definitions(shoal_cuda_${type} PRIVATE SHOAL_TYPE=${type})
  target_link_libraries(shoal_cuda_${type} PRIVATE shoal_options)
  target_sources(shoal_cuda PRIVATE $<TARGET_OBJECTS:shoal_cuda_${type}>)
endforeach()
