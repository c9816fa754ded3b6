// The parts of shoal._core. Each is in the file of its name.
#pragma once

#include <nanobind/nanobind.h>

namespace shoal::detail {

using Release = nanobind::call_guard<nanobind::gil_scoped_release>;

/// On batches of matrices.
void define_operations(nanobind::module_& module);

/// On stacks of frames.
void define_frames(nanobind::module_& module);

/// Chains and predictions.
void define_jones(nanobind::module_& module);

/// Whole calls on plain NumPy arrays.
void define_shortcuts(nanobind::module_& module);

}  // namespace shoal::detail
