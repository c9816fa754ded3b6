# Finds what every build needs, and names all that is missing in one message.
set(shoal_missing "")

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
  string(APPEND shoal_missing "  GCC 12 or newer, not ${CMAKE_CXX_COMPILER_VERSION}; choose it with CXX (g++-12)\n")
endif()

macro(shoal_require package description)
  find_package(${package} ${ARGN})
  if(NOT ${package}_FOUND)
    string(APPEND shoal_missing "  ${description}\n")
  endif()
endmacro()

shoal_require(OpenMP "OpenMP, which comes with GCC (for Clang, libomp-dev)" COMPONENTS CXX)
shoal_require(xsimd "xsimd's headers (libxsimd-dev)" CONFIG QUIET)
shoal_require(nlohmann_json "nlohmann JSON's headers (nlohmann-json3-dev)" CONFIG QUIET)
if(SHOAL_PYTHON)
  shoal_require(Python "Python 3.10 or newer, with its headers (python3-dev)"
    3.10 COMPONENTS Interpreter Development.Module)
endif()
if(NOT SHOAL_BUNDLE_OPENBLAS)
  shoal_require(LAPACK "BLAS and LAPACK with 32-bit integers (libopenblas-dev)")
endif()

if(shoal_missing)
  message(FATAL_ERROR "Shoal cannot be built without the following. In brackets are Debian's and Ubuntu's packages.\n"
    "${shoal_missing}If one is installed in an unusual place, add that to CMAKE_PREFIX_PATH.")
endif()
