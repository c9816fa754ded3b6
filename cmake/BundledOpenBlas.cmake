# Links libshoal to a private copy of the OpenBLAS in the Python package scipy-openblas32, and installs that beside it.
set(shoal_openblas ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libscipy_openblas_shoal.so)  # threadpoolctl knows this prefix.
set(shoal_openblas_folder ${PROJECT_BINARY_DIR}/openblas)
execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
  ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/bundle_openblas.py ${CMAKE_NM} ${shoal_openblas} ${shoal_openblas_folder})

set_property(SOURCE src/cpu/lapack.cpp src/cpu/lapack_integers.cpp
  APPEND PROPERTY COMPILE_OPTIONS -include ${shoal_openblas_folder}/names.h)
target_link_libraries(shoal PRIVATE ${shoal_openblas})
target_link_options(shoal PRIVATE LINKER:--no-undefined)  # It catches a call to LAPACK from any other file.
set_property(TARGET shoal APPEND PROPERTY INSTALL_RPATH $ORIGIN)

install(PROGRAMS ${shoal_openblas} TYPE LIB)
install(FILES ${shoal_openblas_folder}/OpenBLAS.txt DESTINATION ${SKBUILD_METADATA_DIR}/licenses/bundled)
