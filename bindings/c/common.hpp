// What every function of the C API needs: exceptions turned into codes, and C structures into the core's.
#pragma once

#include <optional>
#include <string_view>

#include "core/fail.hpp"
#include "shoal/argument.hpp"
#include "shoal/pca.hpp"
#include "shoal/plan.hpp"
#include "shoal/shoal.h"

struct shoal_context {  // NOLINT(readability-identifier-naming)
  shoal::Context context;
  std::optional<shoal::Plan> plan = std::nullopt;
  std::span<std::byte> workspace = {};
  std::optional<shoal::PcaPlan> pca_plan = std::nullopt;
};

namespace shoal::detail::c {

/// Call while handling an exception: keeps its message for `shoal_last_error`, and returns its code.
shoal_error record_exception() noexcept;

template <class F>
shoal_error guarded(F f) noexcept {
  try {
    f();
    return SHOAL_SUCCESS;
  } catch (...) {
    return record_exception();
  }
}

template <class T>
T& required(T* pointer, std::string_view name) {
  if (pointer == nullptr) {
    fail(ErrorCode::invalid_argument, name, " is NULL");
  }
  return *pointer;
}

/// Sets `*result` to a new copy of the handle that `make` returns, or to NULL on failure.
template <class Handle, class Make>
shoal_error create(Handle** result, std::string_view name, Make make) noexcept {
  return guarded([&] {
    required(result, name) = nullptr;
    *result = new Handle(make());  // NOLINT(bugprone-unhandled-exception-at-new): `guarded` handles it.
  });
}

/// A null workspace is empty.
inline std::span<std::byte> workspace_of(void* memory, std::size_t bytes) {
  return {static_cast<std::byte*>(memory), memory != nullptr ? bytes : 0};
}

ElementType element_type_of(shoal_type type, std::string_view name);

/// A null view is absent.
Output view_of(const shoal_view* view, std::string_view name);

}  // namespace shoal::detail::c
