target_sources(shoal PRIVATE
  backend.cpp eig_lapack.cpp eigh_lapack.cpp frame_kernels.cpp instruction_set.cpp jones_kernels.cpp lapack.cpp
  lapack_integers.cpp linear_lapack.cpp product_blas.cpp row_kernels.cpp triangle_lapack.cpp)

set(instruction_sets baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND instruction_sets avx2 avx512)
endif()
list(GET instruction_sets -1 widest)
set(SHOAL_WIDEST_ISA ${widest} CACHE STRING "The widest instruction set to compile the CPU kernels for")
list(FIND instruction_sets "${SHOAL_WIDEST_ISA}" last)
if(last EQUAL -1)
  message(FATAL_ERROR "SHOAL_WIDEST_ISA is \"${SHOAL_WIDEST_ISA}\", expected one of ${instruction_sets}")
endif()
math(EXPR count "${last} + 1")
list(SUBLIST instruction_sets 0 ${count} instruction_sets)
set_property(SOURCE backend.cpp eigh_lapack.cpp instruction_set.cpp TARGET_DIRECTORY shoal
  PROPERTY COMPILE_DEFINITIONS SHOAL_WIDEST_ISA=${SHOAL_WIDEST_ISA})

set(avx2_flags -mavx2 -mfma)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512cd -mavx512dq -mavx512vl -mavx512bw)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Left alone, GCC copies a structure of packs in 16-byte pieces, and the next whole load stalls on them.
  set(pack_flags --param=sra-max-scalarization-size-Ospeed=2048 -fno-tree-loop-distribute-patterns -fno-tree-slp-vectorize)
  list(APPEND avx2_flags -mmove-max=256 -mstore-max=256)
  list(APPEND avx512_flags -mmove-max=512 -mstore-max=512)
  list(APPEND avx512_flags -Wno-uninitialized -Wno-maybe-uninitialized)  # GCC 12 warns of its own intrinsics.
  # It cannot see that a loop over columns has made every step of an elimination.
  set_property(SOURCE dense_lane.cpp PROPERTY COMPILE_OPTIONS -Wno-maybe-uninitialized)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
    set_property(SOURCE linear_lane.cpp PROPERTY COMPILE_OPTIONS -Wno-maybe-uninitialized)
  endif()
endif()

foreach(set IN LISTS instruction_sets)
  foreach(type IN LISTS shoal_element_types)
    set(kernels shoal_${set}_${type})
    add_library(${kernels} OBJECT eig_lane.cpp eigh_lane.cpp linear_lane.cpp product_lane.cpp row_lane.cpp
      substitution_lane.cpp triangle_lane.cpp)
    if(type MATCHES "^float")
      target_sources(${kernels} PRIVATE dense_lane.cpp)
    else()
      target_sources(${kernels} PRIVATE jones_lane.cpp)
    endif()
    if(type STREQUAL "float64")  # It serves every type of pixel.
      target_sources(${kernels} PRIVATE frame_lane.cpp)
    endif()
    target_compile_definitions(${kernels} PRIVATE SHOAL_ISA=${set} SHOAL_TYPE=${type})
    target_compile_options(${kernels} PRIVATE ${${set}_flags} ${pack_flags})
    target_link_libraries(${kernels} PRIVATE shoal_options xsimd)
    target_sources(shoal PRIVATE $<TARGET_OBJECTS:${kernels}>)
  endforeach()
endforeach()
