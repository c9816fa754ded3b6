cmake_minimum_required(VERSION 3.25)
project(shoal VERSION 0.1.0 LANGUAGES C CXX)

include(CMakeDependentOption)

set(shoal_oldest_cuda 12.8)
if(NOT DEFINED SHOAL_CUDA)
  find_package(CUDAToolkit ${shoal_oldest_cuda} QUIET)
endif()
option(SHOAL_CUDA "Build the CUDA back end (default: if there is a recent CUDA toolkit)" ${CUDAToolkit_FOUND})
if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  set(shoal_under_pip ON)
endif()
option(SHOAL_PYTHON "Build the Python extension (default: under pip)" ${shoal_under_pip})
option(SHOAL_TESTS "Build the tests and examples" OFF)
option(SHOAL_BENCH "Build the benchmark" OFF)
option(SHOAL_SANITIZE "Build host code with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SHOAL_WERROR "Treat warnings as errors" OFF)
option(SHOAL_INSTALL "Install Shoal (default: unless it is part of another project)" ${PROJECT_IS_TOP_LEVEL})
option(SHOAL_ABSOLUTE_RPATH "Let the installed libraries remember this machine's toolkit and site-packages" ON)
# The tests and the benchmark call the system's LAPACK themselves.
cmake_dependent_option(SHOAL_BUNDLE_OPENBLAS "Bring an OpenBLAS along, rather than use the system's LAPACK" ON
  "shoal_under_pip;SHOAL_PYTHON;NOT SHOAL_TESTS;NOT SHOAL_BENCH" OFF)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_Fortran_MODULE_DIRECTORY ${PROJECT_BINARY_DIR}/modules)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(shoal_element_types float32 float64 complex64 complex128)
if(shoal_under_pip)
  set(CMAKE_INSTALL_LIBDIR shoal/lib)
  set(CMAKE_INSTALL_INCLUDEDIR shoal/include)
endif()
if(NOT SKBUILD)  # A wheel cannot hold the links that versioned names need.
  # Before 1.0, a minor version may break programs that were built with the one before.
  set(shoal_versions VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()

# What all of Shoal's own code is compiled with. Fusing a product into a sum is left to the source: a compiler may do
# it in one copy of a loop and not in another, and a result would then depend on its neighbours in the batch.
add_library(shoal_options INTERFACE)
target_include_directories(shoal_options INTERFACE include src)
target_compile_definitions(shoal_options INTERFACE SHOAL_VERSION="${PROJECT_VERSION}")
target_compile_options(shoal_options INTERFACE
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-ffp-contract=off;$<$<BOOL:${SHOAL_WERROR}>:-Werror>>"
  "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018;-Wall;$<$<BOOL:${SHOAL_WERROR}>:-Werror>>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--expt-relaxed-constexpr;$<$<BOOL:${SHOAL_WERROR}>:--Werror=all-warnings>>")
if(SHOAL_SANITIZE)
  set(shoal_sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
    -fno-sanitize-address-use-after-scope)  # It would keep every inlined temporary in memory, and triple the build.
  target_compile_options(shoal_options INTERFACE "$<$<COMPILE_LANGUAGE:C,CXX>:${shoal_sanitizers}>")
  target_link_options(shoal_options INTERFACE ${shoal_sanitizers})
endif()

include(cmake/Dependencies.cmake)

add_library(shoal SHARED
  src/core/backend.cpp src/core/band_json.cpp src/core/context.cpp src/core/eig.cpp src/core/eigh.cpp
  src/core/executor.cpp src/core/frame_solver.cpp src/core/gram_accumulator.cpp src/core/host_copy.cpp
  src/core/info.cpp src/core/jones.cpp src/core/lauum.cpp src/core/linear.cpp src/core/matmul.cpp src/core/operand.cpp
  src/core/overlap.cpp src/core/pca.cpp src/core/plan.cpp src/core/platform.cpp src/core/predict.cpp
  src/core/routing.cpp src/core/signature.cpp src/core/tensor_checks.cpp src/core/validate.cpp
  bindings/c/common.cpp bindings/c/context.cpp bindings/c/jones.cpp bindings/c/operations.cpp bindings/c/pca.cpp
  bindings/c/views.cpp)
add_library(shoal::shoal ALIAS shoal)
target_include_directories(shoal PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(shoal PUBLIC cxx_std_20)
target_compile_definitions(shoal PRIVATE SHOAL_HAS_CUDA=$<IF:$<BOOL:${SHOAL_CUDA}>,true,false>)
target_link_libraries(shoal PRIVATE shoal_options OpenMP::OpenMP_CXX nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
set_target_properties(shoal PROPERTIES OUTPUT_NAME shoal ${shoal_versions})
if(SHOAL_BUNDLE_OPENBLAS)
  include(cmake/BundledOpenBlas.cmake)
else()
  target_link_libraries(shoal PRIVATE LAPACK::LAPACK)
endif()

add_subdirectory(src/cpu)

if(SHOAL_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # It is cached in place of CMake's own default, which a parent project that enables CUDA later would then lack.
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90 CACHE STRING "CUDA architectures")  # Newer GPUs compile the PTX for 90.
  endif()
  find_package(CUDAToolkit ${shoal_oldest_cuda} REQUIRED)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "CUDA compiler")  # It need not be on the PATH.
  endif()
  enable_language(CUDA)
  add_subdirectory(src/cuda)
else()
  message(STATUS "Shoal: building without the CUDA back end, which needs toolkit ${shoal_oldest_cuda} or newer")
endif()
if(NOT DEFINED SHOAL_FORTRAN)  # It is not cached, so that a compiler that is installed later is found.
  include(CheckLanguage)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
  else()
    unset(CMAKE_Fortran_COMPILER CACHE)
  endif()
  if(CMAKE_Fortran_COMPILER_ID STREQUAL "GNU" AND CMAKE_Fortran_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
    set(SHOAL_FORTRAN ON)
  endif()
endif()
if(SHOAL_FORTRAN)
  enable_language(Fortran)
  add_subdirectory(bindings/fortran)
else()
  message(STATUS "Shoal: building without the Fortran modules, which need gfortran 12 or newer")
endif()
add_subdirectory(bindings/libaccel)
if(SHOAL_PYTHON)
  add_subdirectory(bindings/python)
endif()
if(SHOAL_INSTALL)
  include(cmake/Install.cmake)
endif()
if(SHOAL_TESTS OR SHOAL_BENCH)
  add_subdirectory(tests/cpp/support)
endif()
if(SHOAL_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
  add_subdirectory(tests/libaccel)
  if(SHOAL_FORTRAN)
    add_subdirectory(tests/fortran)
  endif()
  if(SHOAL_INSTALL AND NOT SHOAL_SANITIZE AND NOT CMAKE_CROSSCOMPILING)  # It builds and runs ordinary programs.
    add_subdirectory(tests/install)
  endif()
  add_subdirectory(examples)
endif()
if(SHOAL_BENCH)
  add_subdirectory(bench)
endif()
