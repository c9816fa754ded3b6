// Products of 2 x 2 complex matrices over named axes.
//
// A schema such as "(source, time, corr)" names the axes of a term. A term is the same along the output's axes that it
// does not name. Its axis `corr` has size 4 for a row-major matrix and 2 for a diagonal; of size 1, or without it, the
// term is a scalar. The output's `corr` is last, and has size 4. There is no status: NaN goes through.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "shoal/context.hpp"
#include "shoal/tensor.hpp"

namespace shoal {

struct JonesTerm {
  Tensor values;  ///< complex64 or complex128, like all the others.
  std::string schema;
  bool adjoint = false;
  bool inverse = false;  ///< That of a singular matrix is NaN.
};

struct JonesOptions {
  std::string output_schema = "(source,time,ant,chan,corr)";
  bool squeeze = false;  ///< Whether to drop the axes that no term has, which otherwise have size 1.
};

struct JonesAxis {
  std::string name;
  Index size;
};

/// The axes of the product. No data is read.
SHOAL_API std::vector<JonesAxis> jones_shape(std::span<const JonesTerm> terms, const JonesOptions& options = {});

/// The terms from left to right. `product` may be the very view of one of the first 32.
SHOAL_API void jones_multiply(const Context& context, std::span<const JonesTerm> terms, const OutputTensor& product,
                              const JonesOptions& options = {});

namespace detail {
struct JonesState;
}  // namespace detail

/// The same product, many times. Threads may share a plan.
class SHOAL_API JonesPlan {
 public:
  /// Keeps the arguments' shapes and strides, but not their addresses.
  JonesPlan(const Context& context, std::span<const JonesTerm> terms, const OutputTensor& product,
            const JonesOptions& options = {});

  /// On arrays that lie as planned, at these addresses. On a GPU it only launches, and may be captured in a graph.
  void run(std::span<const void* const> terms, void* product) const;

 private:
  std::shared_ptr<const detail::JonesState> state_;
};

}  // namespace shoal
