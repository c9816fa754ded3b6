// Visibilities from a model of the sky: V = G_p (B + sum over sources s of E_ps X_pqs E_qs^H) G_q^H, for each row and
// channel. A row has the antennas p and q, and a time that counts from the earliest of all rows.
//
// The last axes of every term, written `...`, are the same: (2, 2), or (2) for diagonals, or (1) for scalars.
#pragma once

#include <memory>

#include "shoal/context.hpp"
#include "shoal/tensor.hpp"

namespace shoal {

/// An integer for each row, without gaps, in the host's or a GPU's memory.
struct RowIndices {
  RowIndices(const std::int32_t* first) : data(first), bytes_each(4) {}
  RowIndices(const std::int64_t* first) : data(first), bytes_each(8) {}

  const void* data;
  int bytes_each;
};

struct Baselines {
  Index rows;
  RowIndices time_index;
  RowIndices antenna1;
  RowIndices antenna2;
};

/// Each is optional, but E and G come in pairs. A missing E, X or G is the identity; without both E and X there is no
/// sum.
struct PredictTerms {
  Tensor dde1_jones = {};  ///< E_p: (source, time, ant, chan, ...), complex64 or complex128 like all the others.
  Tensor source_coh = {};  ///< X: (source, row, chan, ...).
  Tensor dde2_jones = {};  ///< E_q.
  Tensor die1_jones = {};  ///< G_p: (time, ant, chan, ...).
  Tensor base_vis = {};    ///< B: (row, chan, ...).
  Tensor die2_jones = {};  ///< G_q.
  /// uint8, (row, chan, ...) or (row, chan). Where it is not zero, V is zero and adds nothing to chi squared.
  Tensor flags = {};
  /// (row, chan, ...), for chi squared.
  Tensor observed = {};
  /// For chi squared: real, of the terms' precision, and shaped as flags are. The default is one.
  Tensor weights = {};
};

/// (row, chan, ...). No data is read.
SHOAL_API std::vector<Index> predict_shape(Index rows, const PredictTerms& terms);

/// `vis` may be the very view `base_vis`. `chi_squared`, in the same memory as the terms, is given if and only if
/// `observed` is, and gets the sum of weights |V - observed|^2; `vis` may then be left out.
/// On a GPU this waits for the stream, to check the indices.
SHOAL_API void predict_vis(const Context& context, const Baselines& baselines, const PredictTerms& terms,
                           const OutputTensor& vis, double* chi_squared = nullptr);

namespace detail {
struct PredictState;
}  // namespace detail

/// Checks the indices against the terms' shapes, and keeps them in an order in which neighbours share antennas. A plan
/// owns its workspace, and so serves one call at a time.
class SHOAL_API PredictPlan {
 public:
  PredictPlan(const Context& context, const Baselines& baselines, const PredictTerms& terms);

  /// The terms have the planned type, correlations, channels, times and antennas, and any strides and number of
  /// sources. On a GPU it only launches, and may be captured in a graph.
  void run(const PredictTerms& terms, const OutputTensor& vis, double* chi_squared = nullptr) const;

 private:
  std::shared_ptr<const detail::PredictState> state_;
};

}  // namespace shoal
