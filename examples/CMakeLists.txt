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

set(MPI_CXX_SKIP_MPICXX ON)
if(NOT CMAKE_CROSSCOMPILING)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(MPI_CXX_FOUND AND MPIEXEC_EXECUTABLE)
  add_executable(mpi-pca mpi_pca.cpp)
  target_link_libraries(mpi-pca PRIVATE shoal shoal_options MPI::MPI_CXX)
  # These are variables and not options, so that another MPI ignores them.
  set(mpi_environment
    # As root, with more ranks than cores, and without the right to read another process's memory, as in a container.
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
    OMPI_MCA_btl_vader_single_copy_mechanism=none
    # Messages take shared memory and loopback alone: no ssh, and no search for networks or displays.
    OMPI_MCA_plm=isolated OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
    HWLOC_COMPONENTS=-gl,-opencl
    # Open MPI leaks from plug-ins that it has unloaded by then, so no suppression could name them.
    LSAN_OPTIONS=detect_leaks=0)
  foreach(ranks 2 7)  # Of seven, one has no pixels.
    add_test(NAME example-mpi-pca-${ranks}
      COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:mpi-pca>)
    # With an mpiexec of another MPI than the library, each rank would run alone, and pass.
    set_tests_properties(example-mpi-pca-${ranks} PROPERTIES
      ENVIRONMENT "${mpi_environment}" FAIL_REGULAR_EXPRESSION "each rank: [0-9]+\n" TIMEOUT 600)
  endforeach()
else()
  add_test(NAME example-mpi-pca COMMAND ${CMAKE_COMMAND} -E echo "Skipped: no MPI was found for this build.")
  set_tests_properties(example-mpi-pca PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped")
endif()
