// The Gram matrix of one stack that is too large for memory, or lies on several machines.
#pragma once

#include <complex>
#include <span>
#include <vector>

#include "shoal/pca.hpp"

namespace shoal {

/// Takes the stack in tiles: some pixels of every frame. `eigh` of its `matrix` then gives the components, and
/// `project_frames` or `filter_frames` applies them to each tile. It keeps its sums in host memory.
class SHOAL_API GramAccumulator {
 public:
  /// Of `type` it matters only whether it is complex.
  GramAccumulator(ElementType type, Index depth, const PcaOptions& options = {});

  /// Each stack of the batch counts as a tile. It waits for the GPU.
  void add(const Context& context, const Frames& tiles);

  /// Takes in the pixels that another has seen.
  void merge(const GramAccumulator& other);

  /// The same, from the other's `pixels`, `matrix` and `means` as they came from elsewhere. Without centring, `means`
  /// is not read.
  void merge(Index other_pixels, const Input& other_matrix, const Input& other_means);

  [[nodiscard]] Index pixels() const { return pixels_; }

  /// One F x F matrix of float64 or complex128, valid until this changes.
  [[nodiscard]] Input matrix() const;

  /// One vector of that type. It is zero without centring.
  [[nodiscard]] Input means() const;

  /// Copies the two to host memory. Each may be left out.
  void copy_to(const Output& matrix_copy, const Output& means_copy) const;

 private:
  ElementType type_;
  Index depth_;
  bool center_;
  Index pixels_ = 0;
  std::vector<double> matrix_;
  std::vector<double> means_;
};

}  // namespace shoal
