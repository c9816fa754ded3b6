// The module's routines for contexts and resident arrays.
#include <algorithm>
#include <limits>
#include <memory>
#include <utility>

#include "shoal_call.hpp"

using namespace shoal::detail::fortran;

namespace {

int count_of(const char* name, Descriptor x, int otherwise) {
  const std::optional<std::int64_t> count = integer_of(name, x);
  require(!count || (*count >= 0 && std::in_range<int>(*count)), SHOAL_ERROR_INVALID_ARGUMENT, name, " is ",
          count.value_or(0), ", which is out of range");
  return static_cast<int>(count.value_or(otherwise));
}

}  // namespace

extern "C" {

SHOAL_API void shoal_fortran_context_cpu(Context* context, Descriptor threads, Descriptor stat, Descriptor errmsg) {
  *context = {};
  reporting(__func__, stat, errmsg,
            [&] { check(shoal_context_cpu(count_of("threads", threads, 0), &context->handle)); });
}

SHOAL_API void shoal_fortran_context_cuda_offload(Context* context, Descriptor device, Descriptor threads,
                                                  Descriptor memory_budget, Descriptor timed, Descriptor stat,
                                                  Descriptor errmsg) {
  *context = {};
  reporting(__func__, stat, errmsg, [&] {
    const std::int64_t budget = integer_of("memory_budget", memory_budget).value_or(0);
    require(budget >= 0, SHOAL_ERROR_INVALID_ARGUMENT, "memory_budget is ", budget, ", expected a number of bytes");
    auto times = logical_of("timed", timed) ? std::make_unique<shoal_offload_times>() : nullptr;
    const shoal_offload_options options{static_cast<std::size_t>(budget), times.get()};
    check(shoal_context_cuda_offload(count_of("device", device, -1), count_of("threads", threads, 0), &options,
                                     &context->handle));
    context->times = times.release();
  });
}

SHOAL_API void shoal_fortran_context_destroy(Context* context) {
  shoal_context_destroy(context->handle);
  delete context->times;
  *context = {};
}

SHOAL_API void shoal_fortran_take_times(const Context* context, shoal_offload_times* times, Descriptor stat,
                                        Descriptor errmsg) {
  reporting(__func__, stat, errmsg, [&] {
    require(context->times != nullptr, SHOAL_ERROR_INVALID_ARGUMENT,
            "context keeps no times, expected an offload context made with timed=.true.");
    *times = std::exchange(*context->times, {});
  });
}

SHOAL_API void shoal_fortran_allocate(const Context* context, Resident* resident, Descriptor mold, Descriptor shape,
                                      Descriptor stat, Descriptor errmsg) {
  reporting(__func__, stat, errmsg, [&] {
    constexpr int invalid = SHOAL_ERROR_INVALID_ARGUMENT;
    require(resident->tag != Resident::allocated, invalid, "resident is allocated already");
    Array array = array_of("mold", mold);
    if (is_present(shape)) {
      const std::vector<std::int64_t> extents = integers_of("shape", shape);
      require(extents.size() <= 3, invalid, "shape has ", extents.size(), " axes, expected at most 3");
      std::ranges::copy(extents, array.extents.begin());
      array.rank = std::ssize(extents);
    }
    constexpr std::array<std::int64_t, 4> element_bytes{4, 8, 8, 16};
    std::int64_t elements = 1;
    for (int axis = 0; axis < array.rank; ++axis) {
      const std::int64_t extent = array.extents.at(axis);
      require(extent >= 0 && (elements == 0 || extent < std::numeric_limits<std::int64_t>::max() / 16 / elements),
              invalid, "shape has the extent ", extent, ", which is negative or more than any memory holds");
      array.strides.at(axis) = std::exchange(elements, elements * extent);
    }
    check(shoal_allocate(handle_of(context), elements * element_bytes.at(array.type), &array.data));
    *resident = {Resident::allocated, array};
  });
}

SHOAL_API void shoal_fortran_free(const Context* context, Resident* resident, Descriptor stat, Descriptor errmsg) {
  reporting(__func__, stat, errmsg, [&] {
    check(shoal_free(handle_of(context), resident->array.data));
    *resident = {};
  });
}

}  // extern "C"
