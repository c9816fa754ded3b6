# A user's project that holds Shoal's sources, and fails if they change its settings.
cmake_minimum_required(VERSION 3.25)
project(parent LANGUAGES C CXX)
if(SHOAL_FORTRAN)
  enable_language(Fortran)
endif()

function(describe_settings result)
  foreach(name BUILD_TYPE CXX_FLAGS CXX_STANDARD CXX_EXTENSIONS CXX_VISIBILITY_PRESET POSITION_INDEPENDENT_CODE
      EXPORT_COMPILE_COMMANDS LIBRARY_OUTPUT_DIRECTORY RUNTIME_OUTPUT_DIRECTORY Fortran_MODULE_DIRECTORY MODULE_PATH
      INSTALL_PREFIX INSTALL_LIBDIR INSTALL_RPATH)
    string(APPEND text " CMAKE_${name}=${CMAKE_${name}}\n")
  endforeach()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(require_prefixed_targets folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  list(FILTER targets EXCLUDE REGEX ^shoal)
  if(targets)
    message(FATAL_ERROR "Shoal has taken the names ${targets}")
  endif()
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    require_prefixed_targets(${child})
  endforeach()
endfunction()

cmake_path(SET source NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)
describe_settings(before)
add_subdirectory(${source} shoal)
describe_settings(after)
if(NOT SHOAL_INSTALL AND NOT before STREQUAL after)  # Installing brings GNUInstallDirs' variables.
  message(FATAL_ERROR "Shoal has changed the settings\n${before}to\n${after}")
endif()
require_prefixed_targets(${source})

include(../consumer/programs.cmake)
