// Whether BLAS, on either side, can take an operand where it lies.
#pragma once

#include <algorithm>
#include <limits>
#include <optional>

#include "core/call.hpp"

namespace shoal::detail {

/// A column-major matrix, and what BLAS is to do to it: 'N', 'T' or 'C'.
struct BlasLayout {
  char transform;
  int pitch;
};

inline std::optional<BlasLayout> blas_layout(const Operand& x, bool conjugate) {
  const auto pitch_of = [](const Operand& m) -> Index {
    const Index pitch = m.cols == 1 ? m.rows : m.col_stride;
    const bool fits = (m.rows == 1 || m.row_stride == 1) && m.rows <= pitch && pitch <= std::numeric_limits<int>::max();
    return fits && (m.kind == Operand::Kind::strided || m.kind == Operand::Kind::pointers) ? pitch : 0;
  };
  conjugate &= is_complex(x.type);
  if (const Index pitch = pitch_of(x); pitch != 0 && !conjugate) {
    return BlasLayout{'N', static_cast<int>(pitch)};
  }
  if (const Index pitch = pitch_of(x.transposed()); pitch != 0) {
    return BlasLayout{conjugate ? 'C' : 'T', static_cast<int>(pitch)};
  }
  return std::nullopt;
}

/// The same product as C^T = B^T A^T.
inline ProductCall transposed(const ProductCall& call) {
  return {call.b.transposed(), call.a.transposed(), call.c.transposed(), call.alpha,
          call.beta,           call.conjugate_b,    call.conjugate_a};
}

/// The same product with C by columns, if it was by rows.
inline ProductCall by_columns(const ProductCall& call) {
  const auto layout = blas_layout(call.c, false);
  return !layout || layout->transform == 'N' ? call : transposed(call);
}

}  // namespace shoal::detail
