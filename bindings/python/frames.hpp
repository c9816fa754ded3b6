// The part of shoal._core that takes stacks of frames.
#pragma once

#include <nanobind/nanobind.h>

namespace shoal::detail {

void define_frames(nanobind::module_& module);

}  // namespace shoal::detail
