cmake_minimum_required(VERSION 3.25)
project(shoal VERSION 0.1.0 LANGUAGES C CXX)

include(GNUInstallDirs)

set(shoal_oldest_cuda 12.8)
if(NOT DEFINED SHOAL_CUDA)
  find_package(CUDAToolkit ${shoal_oldest_cuda} QUIET)
endif()
option(SHOAL_CUDA "Build the CUDA back end (default: if there is a recent CUDA toolkit)" ${CUDAToolkit_FOUND})
if(SKBUILD)
  set(shoal_under_pip ON)
endif()
option(SHOAL_PYTHON "Build the Python extension (default: under pip)" ${shoal_under_pip})
option(SHOAL_TESTS "Build the tests and examples" OFF)
option(SHOAL_BENCH "Build the benchmark" OFF)
option(SHOAL_SANITIZE "Build host code with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SHOAL_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_Fortran_MODULE_DIRECTORY ${PROJECT_BINARY_DIR}/modules)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(shoal_element_types float32 float64 complex64 complex128)
if(SKBUILD)
  set(CMAKE_INSTALL_LIBDIR shoal/lib)
  set(CMAKE_INSTALL_INCLUDEDIR shoal/include)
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

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(LAPACK REQUIRED)
find_package(nlohmann_json REQUIRED)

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
target_link_libraries(shoal PRIVATE shoal_options OpenMP::OpenMP_CXX LAPACK::LAPACK nlohmann_json::nlohmann_json
  ${CMAKE_DL_LIBS})
install(TARGETS shoal)
install(DIRECTORY include/ TYPE INCLUDE)

add_subdirectory(src/cpu)

if(SHOAL_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90)  # Newer GPUs compile the PTX for 90.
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
  add_subdirectory(examples)
endif()
if(SHOAL_BENCH)
  add_subdirectory(bench)
endif()
