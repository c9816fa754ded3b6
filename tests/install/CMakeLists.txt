set(environment CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER})
if(SHOAL_FORTRAN)
  list(APPEND environment FC=${CMAKE_Fortran_COMPILER})
endif()

add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test-install ${PROJECT_BINARY_DIR} $<$<BOOL:${SKBUILD}>:wheel>)
set_tests_properties(install PROPERTIES ENVIRONMENT "${environment}")

# This builds all of Shoal again. With the same options, ccache has every object already.
foreach(name CMAKE_BUILD_TYPE CMAKE_CXX_FLAGS CMAKE_CXX_COMPILER_LAUNCHER CMAKE_CUDA_COMPILER CMAKE_CUDA_ARCHITECTURES
    CMAKE_CUDA_COMPILER_LAUNCHER SHOAL_CUDA SHOAL_FORTRAN SHOAL_WERROR SHOAL_WIDEST_ISA)
  if(DEFINED ${name})
    string(REPLACE ";" "$<SEMICOLON>" value "${${name}}")
    list(APPEND options "-D${name}=${value}")
  endif()
endforeach()
add_test(NAME add-subdirectory COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test-subdirectory ${options})
set_tests_properties(add-subdirectory PROPERTIES ENVIRONMENT "${environment}")
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set_tests_properties(add-subdirectory PROPERTIES DISABLED ON)
endif()
