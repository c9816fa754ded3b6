// Whole calls on plain NumPy arrays, for which the package's general steps would take far longer than the arithmetic.
//
// A shortcut returns None for whatever is not the usual case: other arguments, misuse, or a matrix that fails. The
// general steps then do the call again, so they alone decide on errors.
#pragma once

#include <nanobind/nanobind.h>

namespace shoal::detail {

void define_shortcuts(nanobind::module_& module);

}  // namespace shoal::detail
