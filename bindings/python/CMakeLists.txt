execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
# A module that is built with NumPy 2's headers runs with NumPy 1 too.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import numpy; print(numpy.get_include())"
  OUTPUT_VARIABLE numpy_headers OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS array_view.cpp frames.cpp jones.cpp module.cpp numpy_array.cpp
  operations.cpp shortcuts.cpp)
target_include_directories(_core SYSTEM PRIVATE ${numpy_headers})
target_link_libraries(_core PRIVATE shoal shoal_options)
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
install(TARGETS _core LIBRARY DESTINATION shoal)
