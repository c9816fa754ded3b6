#include "shoal_call.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace shoal::detail::fortran {

const shoal_context* handle_of(const Context* context) {
  require(context->handle != nullptr, SHOAL_ERROR_INVALID_ARGUMENT,
          "context is not set, expected one from shoal_context_cpu or shoal_context_cuda_offload");
  return context->handle;
}

void check(shoal_error outcome) { require(outcome == SHOAL_SUCCESS, outcome, shoal_last_error()); }

void report(std::string_view routine, int code, const char* message, Descriptor stat, Descriptor errmsg) noexcept {
  routine.remove_prefix(std::string_view("shoal_fortran_").size());
  std::array<char, 1200> text{};
  const auto compose = [&](const char* cause) {
    std::snprintf(text.data(), text.size(), "shoal_%.*s: %s", static_cast<int>(routine.size()), routine.data(), cause);
  };
  const auto stop = [&](const char* cause) {
    compose(cause);
    std::fprintf(stderr, "%s\n", text.data());
    std::exit(EXIT_FAILURE);
  };
  if (is_present(stat)) {
    try {
      require_integers("stat", stat, {});
    } catch (const std::exception& error) {
      stop(error.what());
    }
    store_integers(&code, stat);
  } else if (code != SHOAL_SUCCESS) {
    stop(message);
  }
  if (code != SHOAL_SUCCESS && is_present(errmsg)) {
    compose(message);
    auto* const target = static_cast<char*>(errmsg->base_addr);
    std::fill_n(target, errmsg->elem_len, ' ');
    std::string_view(text.data()).copy(target, errmsg->elem_len);
  }
}

Call::Call(const Context* context, const char* name, Descriptor first)
    : context_(handle_of(context)), batched_(array_of(name, first).rank == 3) {
  view(name, first);
}

const shoal_view* Call::view(const char* name, Descriptor x) {
  const Array array = array_of(name, x);
  const std::int64_t own_axes = array.rank - (batched_ ? 1 : 0);
  require(0 <= own_axes && own_axes <= 2, SHOAL_ERROR_INVALID_ARGUMENT, name, " has rank ", array.rank, ", expected ",
          batched_ ? "the batch as its last axis" : "no batch, as the first array has none");
  const auto extent = [&](int axis) { return axis < own_axes ? array.extents.at(axis) : 1; };
  const auto stride = [&](int axis) { return axis < own_axes ? array.strides.at(axis) : 1; };
  return &views_.emplace_back(shoal_view{array.data,
                                         SHOAL_STRIDED,
                                         static_cast<shoal_type>(array.type),
                                         batched_ ? array.extents.at(own_axes) : 1,
                                         extent(0),
                                         extent(1),
                                         batched_ ? array.strides.at(own_axes) : 0,
                                         stride(0),
                                         stride(1),
                                         {}});
}

const shoal_view* Call::integers(const char* name, Descriptor x, std::optional<std::int64_t> each,
                                 std::vector<std::int32_t>& numbers) {
  const std::int64_t batch = first()->batch;
  if (x != nullptr) {
    std::vector<std::int64_t> shape(each ? 1 : 0, each.value_or(0));
    shape.resize(shape.size() + (batched_ ? 1 : 0), batch);
    require_integers(name, x, shape);
  }
  numbers.resize(batch * each.value_or(1));
  return &views_.emplace_back(shoal_vectors(numbers.data(), SHOAL_INT32, batch, each.value_or(1)));
}

const shoal_view* Call::status(Descriptor x) {
  status_ = x;
  return integers("status", status_, std::nullopt, statuses_);
}

void Call::finish() const {
  if (status_ != nullptr) {
    store_integers(statuses_.data(), status_);
    return;
  }
  const auto failed = [](shoal_status status) { return status != SHOAL_OK; };
  const auto culprit = std::ranges::find_if(statuses_, failed);
  if (culprit == statuses_.end()) {
    return;
  }
  constexpr std::array causes{"",
                              "holds a NaN or an infinity",
                              "is singular",
                              "is not positive definite",
                              "did not converge",
                              "has a complex eigenvalue"};
  require(batched_, failed_matrix, "a matrix ", causes.at(*culprit));
  require(false, failed_matrix, std::ranges::count_if(statuses_, failed), " of ", statuses_.size(),
          " matrices failed; the first, number ", culprit - statuses_.begin() + 1, ", ", causes.at(*culprit));
}

}  // namespace shoal::detail::fortran
