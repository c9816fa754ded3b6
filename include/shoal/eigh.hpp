// The Hermitian (or real symmetric) eigenproblem A = V diag(w) V^H, for each matrix of a batch.
//
// One triangle of A is read, and of the diagonal only the real part; A is not changed. w ascends. The eigenvectors are
// the columns of V, each with its largest component real and positive. No output may overlap another argument.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "shoal/context.hpp"
#include "shoal/detail/array.hpp"
#include "shoal/view.hpp"

namespace shoal {

enum class Triangle { lower, upper };

/// The eigenvalues from `begin` up to but not including `end`, counted in ascending order.
struct Subset {
  Index begin = 0;
  Index end = 0;
};

struct EighOptions {
  Triangle triangle = Triangle::lower;
  std::optional<Subset> subset = std::nullopt;
  std::string_view route = {};  ///< One of `eigh_routes`, to overrule the routing table.
};

enum class EighJob { values, values_and_vectors };

namespace detail {

struct EighArguments {
  Array a;
  Array values;
  std::optional<Array> vectors;
  std::optional<Array> status;
};

class SHOAL_API AnyEighPlan {
 public:
  AnyEighPlan(const Context& context, ElementType type, Index batch, Index n, EighJob job, const EighOptions& options);

  [[nodiscard]] std::string_view route() const;
  [[nodiscard]] std::size_t workspace_bytes() const;
  [[nodiscard]] bool capturable() const;
  void run(const EighArguments& arguments, std::span<std::byte> workspace) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

SHOAL_API void eigh(const Context& context, const EighArguments& arguments, const EighOptions& options);

/// EighArguments with one batch axis, holding their shapes and strides.
struct EighOperands {
  FixedArray<3> a;
  FixedArray<2> values;
  std::optional<FixedArray<3>> vectors;
  std::optional<FixedArray<1>> status;

  [[nodiscard]] EighArguments arguments() const {
    return {a.array(), values.array(), vectors ? std::optional(vectors->array()) : std::nullopt,
            status ? std::optional(status->array()) : std::nullopt};
  }
};

template <Scalar T>
EighOperands eigh_operands(MatrixView<const T> a, VectorView<RealOf<T>> values, std::optional<MatrixView<T>> vectors,
                           StatusView status) {
  const bool has_status = status.data != nullptr || status.batch != 0;
  return {erase(a), erase(values), vectors ? std::optional(erase(*vectors)) : std::nullopt,
          has_status ? std::optional(erase(status)) : std::nullopt};
}

}  // namespace detail

/// Routes a problem and sizes its workspace once. A run only checks its arguments and starts the work; it may have
/// any buffers and strides, and any batch up to the planned one. Threads may share a plan but not a workspace.
template <Scalar T>
class EighPlan {
 public:
  EighPlan(const Context& context, Index batch, Index n, EighJob job = EighJob::values_and_vectors,
           const EighOptions& options = {})
      : plan_(context, element_type<T>(), batch, n, job, options) {}

  [[nodiscard]] std::string_view route() const { return plan_.route(); }

  /// Host memory for a CPU context, GPU memory for a CUDA one; any alignment.
  [[nodiscard]] std::size_t workspace_bytes() const { return plan_.workspace_bytes(); }

  /// Whether a run may be captured in a CUDA graph.
  [[nodiscard]] bool capturable() const { return plan_.capturable(); }

  void run(MatrixView<const T> a, VectorView<RealOf<T>> values, MatrixView<T> vectors, StatusView status,
           std::span<std::byte> workspace = {}) const {
    plan_.run(detail::eigh_operands<T>(a, values, vectors, status).arguments(), workspace);
  }

  /// For a plan of `EighJob::values`.
  void run_values(MatrixView<const T> a, VectorView<RealOf<T>> values, StatusView status,
                  std::span<std::byte> workspace = {}) const {
    plan_.run(detail::eigh_operands<T>(a, values, std::nullopt, status).arguments(), workspace);
  }

 private:
  detail::AnyEighPlan plan_;
};

/// With k eigenvalues in the subset, `values` holds vectors of size k and `vectors` holds n x k matrices.
template <class A, Scalar T = std::remove_const_t<A>>
void eigh(const Context& context, MatrixView<A> a, VectorView<RealOf<std::remove_const_t<A>>> values,
          MatrixView<std::remove_const_t<A>> vectors, StatusView status, const EighOptions& options = {}) {
  detail::eigh(context, detail::eigh_operands<T>(a, values, vectors, status).arguments(), options);
}

template <class A, Scalar T = std::remove_const_t<A>>
void eigvalsh(const Context& context, MatrixView<A> a, VectorView<RealOf<std::remove_const_t<A>>> values,
              StatusView status, const EighOptions& options = {}) {
  detail::eigh(context, detail::eigh_operands<T>(a, values, std::nullopt, status).arguments(), options);
}

/// The routes that can solve n x n matrices of this type in this context. Their names may change between releases.
SHOAL_API std::vector<std::string_view> eigh_routes(const Context& context, ElementType type, Index n);

}  // namespace shoal
