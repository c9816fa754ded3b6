// A program's own BLAS takes the place of Shoal's wherever the two have the same names. That is harmless unless its
// integers have 64 bits.
#pragma once

namespace shoal::detail::lapack {

/// False if calls to BLAS or LAPACK would reach routines with 64-bit integers.
bool has_32_bit_integers();

/// Throws unless it has.
void require_32_bit_integers();

}  // namespace shoal::detail::lapack
