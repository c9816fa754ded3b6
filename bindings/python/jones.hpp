// Jones chains and predictions, in shoal._core.
#pragma once

#include <nanobind/nanobind.h>

namespace shoal::detail {

void define_jones(nanobind::module_& module);

}  // namespace shoal::detail
