// A Hermitian eigenproblem as the back ends see it: checked, with one batch axis, and always the lower triangle.
#pragma once

#include <cstddef>

#include "core/element.hpp"
#include "shoal/context.hpp"
#include "shoal/view.hpp"

namespace shoal::detail {

/// What is known when a plan is made. The batch and n are at least 1.
struct EighProblem {
  ElementType type;
  Index batch;
  Index n;
  bool vectors;
};

template <class Entry, class Value>
struct EighViews {
  MatrixView<const Entry> a;
  VectorView<Value> values;
  MatrixView<Entry> vectors;  ///< Has no columns if there is nothing to write.
  StatusView status;          ///< Has no data if there is nothing to write.
  Index first;                ///< The eigenvalue that goes to `values(b, 0)`.
  /// The upper triangle of A is the lower one of A^T = conj(A), whose eigenvectors are the conjugates of A's.
  bool conjugate;
};

using EighCall = EighViews<void, void>;

template <algo::Number S>
using TypedEighCall = EighViews<S, algo::LaneOf<S>>;

template <class To, class From>
constexpr MatrixView<To> view_cast(MatrixView<From> m) {
  return {static_cast<To*>(m.data), m.batch, m.rows, m.cols, m.batch_stride, m.row_stride, m.col_stride};
}

template <class To, class From>
constexpr VectorView<To> view_cast(VectorView<From> v) {
  return {static_cast<To*>(v.data), v.batch, v.size, v.batch_stride, v.stride};
}

template <class Entry, class Value, class Call>
EighViews<Entry, Value> call_cast(const Call& call) {
  return {view_cast<const Entry>(call.a),
          view_cast<Value>(call.values),
          view_cast<Entry>(call.vectors),
          call.status,
          call.first,
          call.conjugate};
}

/// Matrices `begin` to `begin + count` of a call, with their type.
template <algo::Number S>
TypedEighCall<S> typed_slice(const EighCall& call, Index begin, Index count) {
  auto slice = call_cast<S, algo::LaneOf<S>>(call);
  const auto narrow = [&](auto& view, Index stride) {
    if (view.data != nullptr) {
      view.data += begin * stride;
    }
    view.batch = count;
  };
  narrow(slice.a, slice.a.batch_stride);
  narrow(slice.values, slice.values.batch_stride);
  narrow(slice.vectors, slice.vectors.batch_stride);
  narrow(slice.status, slice.status.stride);
  return slice;
}

/// One route, made ready for one problem.
class EighSolver {
 public:
  virtual ~EighSolver() = default;

  [[nodiscard]] virtual std::size_t workspace_bytes() const = 0;
  [[nodiscard]] virtual bool capturable() const { return false; }

  /// The call has from 1 to the problem's `batch` matrices, and the workspace has `workspace_alignment`.
  virtual void run(const EighCall& call, std::byte* workspace, CUstream_st* stream) const = 0;
};

}  // namespace shoal::detail
