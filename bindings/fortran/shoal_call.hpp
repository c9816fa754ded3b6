// One call from Fortran: its arrays become views, and its outcome `status`, `stat` and `errmsg`.
#pragma once

#include <deque>

#include "shoal_descriptors.hpp"

namespace shoal::detail::fortran {

/// The module's shoal_context.
struct Context {
  shoal_context* handle = nullptr;
  shoal_offload_times* times = nullptr;
};

/// Throws if the context has not been made.
const shoal_context* handle_of(const Context* context);

/// Throws Shoal's message unless `outcome` is success.
void check(shoal_error outcome);

/// Sets `stat`, and `errmsg` on failure. Without a usable `stat`, a failure ends the program.
void report(std::string_view routine, int code, const char* message, Descriptor stat, Descriptor errmsg) noexcept;

template <class F>
void reporting(std::string_view routine, Descriptor stat, Descriptor errmsg, F body) noexcept {
  try {
    body();
    report(routine, SHOAL_SUCCESS, "", stat, errmsg);
  } catch (const Failure& failure) {
    report(routine, failure.code, failure.what(), stat, errmsg);
  } catch (const std::exception&) {
    report(routine, SHOAL_ERROR_OUT_OF_MEMORY, "out of host memory", stat, errmsg);
  }
}

class Call {
 public:
  /// The first array decides whether there is a batch.
  Call(const Context* context, const char* name, Descriptor first);

  [[nodiscard]] const shoal_context* context() const { return context_; }
  [[nodiscard]] const shoal_view* first() const { return &views_.front(); }

  /// Views live as long as the call.
  const shoal_view* view(const char* name, Descriptor x);
  const shoal_view* view_or(const char* name, Descriptor x, const shoal_view* otherwise) {
    return x != nullptr ? view(name, x) : otherwise;
  }

  /// A view of `numbers`, which this sizes to hold `each` for each matrix, as `x` must.
  const shoal_view* integers(const char* name, Descriptor x, std::optional<std::int64_t> each,
                             std::vector<std::int32_t>& numbers);

  const shoal_view* status(Descriptor x);

  /// Hands over the statuses, or throws if a matrix failed and nobody takes them.
  void finish() const;

 private:
  const shoal_context* context_;
  bool batched_;
  std::deque<shoal_view> views_;
  Descriptor status_ = nullptr;
  std::vector<std::int32_t> statuses_;
};

}  // namespace shoal::detail::fortran
