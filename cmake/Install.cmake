# Installs the libraries and headers, with the files that let CMake and pkg-config find them wherever the prefix goes.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Installs TARGET as shoal::NAME, with the pkg-config file PACKAGE.pc.
function(shoal_install_library target name package description)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS ${target} EXPORT shoal-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

  # GNUInstallDirs allows absolute folders, which then are where they are whatever the prefix.
  file(RELATIVE_PATH includedir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  set(includedir "\${pcfiledir}/${includedir}")
  if(IS_ABSOLUTE ${CMAKE_INSTALL_INCLUDEDIR})
    set(includedir ${CMAKE_INSTALL_INCLUDEDIR})
  endif()
  file(READ ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/shoal.pc.in template)
  string(CONFIGURE "${template}" text @ONLY)
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/package/${package}.pc CONTENT "${text}")
  install(FILES ${PROJECT_BINARY_DIR}/package/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

shoal_install_library(shoal shoal shoal "Dense linear algebra on many small matrices, for C++20 and C")
install(DIRECTORY include/ TYPE INCLUDE)

if(SHOAL_CUDA)
  install(TARGETS shoal_cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  set_property(TARGET shoal_cuda APPEND PROPERTY INSTALL_RPATH $ORIGIN)
  if(shoal_under_pip)  # Where NVIDIA's packages are, from site-packages/shoal/lib.
    set_property(TARGET shoal_cuda APPEND PROPERTY INSTALL_RPATH $ORIGIN/../../nvidia/cu${CUDAToolkit_VERSION_MAJOR}/lib)
  endif()
  if(SHOAL_ABSOLUTE_RPATH)
    set_property(TARGET shoal_cuda APPEND PROPERTY INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
  endif()
endif()

# A module file serves only the compiler that made it, so its sources go with it.
install(FILES bindings/libaccel/accel_lib.F90 bindings/libaccel/accel_routines.inc TYPE INCLUDE)
if(SHOAL_FORTRAN)
  shoal_install_library(shoal_fortran fortran shoal-fortran "Shoal's Fortran module")
  set_property(TARGET shoal_fortran APPEND PROPERTY INSTALL_RPATH $ORIGIN)
  install(FILES ${CMAKE_Fortran_MODULE_DIRECTORY}/shoal.mod ${CMAKE_Fortran_MODULE_DIRECTORY}/accel_lib.mod TYPE INCLUDE)
  install(DIRECTORY bindings/fortran/ TYPE INCLUDE FILES_MATCHING PATTERN shoal*)
endif()

shoal_install_library(shoal_accel accel shoal-accel "Shoal's drop-in for libaccel")
install(TARGETS shoal_accel_cuda)
install(DIRECTORY bindings/libaccel/include/ TYPE INCLUDE)
set_property(TARGET shoal_accel APPEND PROPERTY INSTALL_RPATH $ORIGIN)

# A copy of libaccel_cuda.so alone finds libshoal by an absolute run path. A wheel cannot know where it will be put.
if(NOT SKBUILD)
  # The prefix may be given only to `cmake --install`, so the path is written then, over this placeholder.
  string(REPEAT / 1024 shoal_placeholder)
  set_property(TARGET shoal_accel_cuda APPEND PROPERTY INSTALL_RPATH ${shoal_placeholder})
  install(CODE "
    set(folder \"${CMAKE_INSTALL_LIBDIR}\")
    get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}/\" ABSOLUTE)
    cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY \"\${prefix}\")
    file(RPATH_CHANGE FILE \"\$ENV{DESTDIR}\${folder}/libaccel_cuda.so\"
      OLD_RPATH ${shoal_placeholder} NEW_RPATH \"\${folder}\")")
elseif(SHOAL_ABSOLUTE_RPATH)
  set_property(TARGET shoal_accel_cuda APPEND PROPERTY INSTALL_RPATH ${Python_SITEARCH}/${CMAKE_INSTALL_LIBDIR})
endif()

set(shoal_package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/shoal)
install(EXPORT shoal-targets NAMESPACE shoal:: DESTINATION ${shoal_package_folder})
configure_file(cmake/shoal-config.cmake.in package/shoal-config.cmake @ONLY)
write_basic_package_version_file(package/shoal-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/shoal-config.cmake ${PROJECT_BINARY_DIR}/package/shoal-config-version.cmake
  DESTINATION ${shoal_package_folder})
