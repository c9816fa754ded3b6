# The two files stand in for libaccel's own, and so have its names and no version.
add_library(shoal_accel SHARED loader.cpp)
add_library(shoal::accel ALIAS shoal_accel)
target_include_directories(shoal_accel PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(shoal_accel PRIVATE shoal_options ${CMAKE_DL_LIBS})
set_target_properties(shoal_accel PROPERTIES OUTPUT_NAME accel BUILD_RPATH $ORIGIN)
if(SHOAL_FORTRAN)
  target_sources(shoal_accel PRIVATE accel_lib.F90)
  target_include_directories(shoal_accel PUBLIC $<BUILD_INTERFACE:${CMAKE_Fortran_MODULE_DIRECTORY}>)
endif()

add_library(shoal_accel_cuda SHARED backend.cpp shoal_api.cpp)
target_include_directories(shoal_accel_cuda PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(shoal_accel_cuda PRIVATE shoal_options ${CMAKE_DL_LIBS})
set_property(SOURCE shoal_api.cpp PROPERTY COMPILE_DEFINITIONS SHOAL_SONAME="$<TARGET_SONAME_FILE_NAME:shoal>")
add_dependencies(shoal_accel shoal_accel_cuda)
add_dependencies(shoal_accel_cuda shoal)

# A copy of libaccel_cuda.so alone finds libshoal by its run path, which therefore is absolute.
set_target_properties(shoal_accel_cuda PROPERTIES OUTPUT_NAME accel_cuda BUILD_RPATH ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
