add_library(shoal_fortran SHARED shoal.f90 shoal_call.cpp shoal_contexts.cpp shoal_descriptors.cpp shoal_operations.cpp)
add_library(shoal::fortran ALIAS shoal_fortran)
target_include_directories(shoal_fortran PUBLIC $<BUILD_INTERFACE:${CMAKE_Fortran_MODULE_DIRECTORY}>)
target_link_libraries(shoal_fortran PRIVATE shoal shoal_options)
set_target_properties(shoal_fortran PROPERTIES OUTPUT_NAME shoal_fortran ${shoal_versions})

# The C++ compiler must see the Fortran compiler's descriptors, and no other header from that folder.
cmake_path(GET CMAKE_Fortran_COMPILER PARENT_PATH compiler_folder)
find_file(SHOAL_FORTRAN_BINDING_HEADER ISO_Fortran_binding.h REQUIRED NO_DEFAULT_PATH
  PATHS ${CMAKE_Fortran_IMPLICIT_INCLUDE_DIRECTORIES} ${CMAKE_Fortran_IMPLICIT_LINK_DIRECTORIES} ${compiler_folder}/..
  PATH_SUFFIXES include include/flang)
configure_file(${SHOAL_FORTRAN_BINDING_HEADER} binding/ISO_Fortran_binding.h COPYONLY)
target_include_directories(shoal_fortran SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/binding)
