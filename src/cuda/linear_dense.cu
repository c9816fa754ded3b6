// The steps of linear_dense.hpp for the element type SHOAL_TYPE. A row of the grid works on each member.
#include <algorithm>

#include "core/linear_call.hpp"
#include "core/patch.hpp"
#include "core/sizes.hpp"
#include "cuda/block.cuh"
#include "cuda/linear_dense.hpp"
#include "shoal/algo/scalar/bulk.hpp"

namespace shoal::detail::cuda {
namespace {

constexpr int threads = 256;

template <class S>
class DenseMember {
  using R = algo::LaneOf<S>;

 public:
  __device__ DenseMember(const LinearCall& call, const DenseBatch<S>& batch)
      : call_(call),
        batch_(batch),
        b_(blockIdx.y),
        n_(call.a.rows),
        a_(batch.matrices + b_ * n_ * n_),
        x_(batch.columns + b_ * n_ * batch.room),
        order_(batch.order + b_ * n_),
        note_(batch.notes[b_]) {}

  __device__ void import_matrix() const {
    const S scale = coefficient<S>(call_.scale, call_.common_scale, b_);
    const S shift = coefficient<S>(call_.shift, call_.common_shift, b_);
    const Region region = call_.a.region;
    unsigned long long largest = 0;
    for_each_entry(call_.a, n_, [&](int i, int j) {
      S entry = region.contains(i, j) ? call_.a.at<S>(b_, i, j) : algo::zero<S>();
      if (i == j && region.gap != 0) {
        entry = call_.diagonal.present() ? call_.diagonal.at<S>(b_, i) : algo::one<S>();
      }
      entry = i == j ? diagonal_entry(call_, entry) : call_.conjugate ? algo::conj(entry) : entry;
      entry = call_.shifted ? entry * scale + (i == j ? shift : algo::zero<S>()) : entry;
      largest = max(largest, static_cast<unsigned long long>(__double_as_longlong(algo::add_bulk(entry, R(0)))));
      a_[i + j * n_] = entry;
    });
    if (largest > note_.largest) {
      atomicMax(&note_.largest, largest);
    }
    if (thread() == 0) {
      batch_.matrix_table[b_] = a_;
      batch_.column_table[b_] = x_;
      batch_.info[b_] = 0;
    }
  }

  __device__ void make_safe() const {
    const bool finite = algo::is_finite(bulk());
    for (Index k = thread(); (!finite || factor() != 1) && k < n_ * n_; k += thread_count()) {
      a_[k] = finite ? a_[k] * factor() : algo::from_real<S>(k % (n_ + 1) == 0 ? 1 : 0);
    }
  }

  /// cuBLAS 13.0 compares and tests complex pivots by their squares. Where those leave the range its factors are wrong,
  /// with no error. The pivot that it chose then is extreme too, and the block starts again on its own.
  __device__ void refactor() const {
    constexpr auto moderate = static_cast<R>(sizeof(R) == 4 ? 0x1p48 : 0x1p480);
    bool extreme = false;
    for (Index k = thread(); k < n_; k += threads) {
      const R size = algo::largest_part(a_[k * (n_ + 1)]);
      extreme |= !(1 / moderate < size && size < moderate);
    }
    if (!BlockTeam<threads>{}.lockstep_any(extreme)) {
      return;
    }
    import_matrix();
    __syncthreads();
    make_safe();
    __syncthreads();
    for (int k = 0; k < n_; ++k) {
      eliminate(k);
    }
  }

  /// By one block.
  __device__ void inspect() const {
    const int n = static_cast<int>(n_);
    bool succeeded = call_.operation != Operation::cholesky || batch_.info[b_] == 0;
    for (int k = thread(); k < n; k += threads) {
      const int pivot = pivot_of(k, succeeded);
      if (call_.pivots.written) {
        call_.pivots.at<std::int32_t>(b_, k) = pivot;
      }
      order_[k] = k;
      succeeded &= algo::is_regular(a_[k * (n_ + 1)]);
    }
    succeeded = !BlockTeam<threads>{}.lockstep_any(!succeeded);
    if (thread() != 0) {
      return;
    }
    const bool permutes = batch_.room > 0 && call_.a.region.side == 0;
    algo::Determinant<S> determinant;
    for (int k = 0; (permutes || is_determinant(call_.operation)) && k < n; ++k) {
      const int pivot = pivot_of(k, succeeded);
      const int displaced = order_[k];
      order_[k] = order_[pivot];
      order_[pivot] = displaced;
      determinant.multiply(a_[k * (n_ + 1)], pivot != k);
    }
    note_.failed = !(is_determinant(call_.operation) ? store_determinant(call_, b_, determinant, factor()) : succeeded);
  }

  __device__ void import_columns(Index first) const {
    for_each_entry(call_.b, clipped(call_.x.cols, first, batch_.room), [&](int i, int j) {
      const S entry = call_.b.present() ? call_.b.at<S>(b_, order_[i], first + j)
                                        : algo::from_real<S>(order_[i] == first + j ? 1 : 0);
      flag_unless_finite(entry, note_.nonfinite);
      x_[i + j * n_] = entry * factor();
    });
  }

  __device__ void export_result(Index first) const {
    const bool factors = writes_factors(call_.operation);
    for_each_entry(call_.x, factors ? n_ : clipped(call_.x.cols, first, batch_.room), [&](int i, int j) {
      // cuSOLVER may use the other triangle as scratch.
      const S entry =
          call_.operation == Operation::cholesky && j > i ? algo::zero<S>() : (factors ? a_ : x_)[i + j * n_];
      flag_unless_finite(entry, note_.failed);
      if (call_.x.region.contains(i, j)) {
        call_.x.at<S>(b_, i, first + j) = entry;
      }
    });
  }

  __device__ void finish() const {
    const bool finite = algo::is_finite(bulk()) && note_.nonfinite == 0;
    const Status status = algo::status_of<R>({finite, note_.failed == 0, failure_of(call_.operation)});
    finish_member<S>(call_, b_, status, thread(), thread_count());
  }

 private:
  /// The row that step k exchanged. Clears `valid` if the caller gave an impossible one.
  __device__ int pivot_of(int k, bool& valid) const {
    int pivot = k;
    if (eliminates(call_.operation)) {
      const Index given =
          batch_.batched ? static_cast<int*>(batch_.pivots)[b_ * n_ + k] : static_cast<Index*>(batch_.pivots)[k];
      pivot = static_cast<int>(min(max(given - 1, Index{k}), n_ - 1));
    } else if (call_.operation == Operation::lu_solve) {
      valid &= take_pivot(call_, b_, k, pivot);
    }
    return pivot;
  }

  /// Step k of plain Gaussian elimination, by one block.
  __device__ void eliminate(int k) const {
    S* const column = a_ + k * n_;
    R largest = 0;  // Not -1, for the reason in find_pivot.
    int row = k;
    for (int i = k + thread(); i < n_; i += threads) {
      row = algo::pivot_size(column[i]) > largest ? i : row;
      largest = algo::pivot_size(column[i]) > largest ? algo::pivot_size(column[i]) : largest;
    }
    const int pivot = BlockTeam<threads>{}.argmax(largest, row);
    for (Index j = thread(); j < n_; j += threads) {
      const S top = a_[k + j * n_];
      a_[k + j * n_] = a_[pivot + j * n_];
      a_[pivot + j * n_] = top;
    }
    if (thread() == 0) {
      static_cast<int*>(batch_.pivots)[b_ * n_ + k] = pivot + 1;
    }
    __syncthreads();
    const algo::Divisor<S> divisor = algo::divisor_for(column[k]);
    for (int i = k + 1 + thread(); i < n_; i += threads) {
      const S multiplier = column[i] = divisor.divide(column[i]);
      for (Index j = k + 1; j < n_; ++j) {
        a_[i + j * n_] = algo::neg_mul_add(multiplier, a_[k + j * n_], a_[i + j * n_]);
      }
    }
    __syncthreads();
  }

  __device__ static int thread() { return static_cast<int>(blockIdx.x * threads + threadIdx.x); }
  __device__ static int thread_count() { return static_cast<int>(gridDim.x * threads); }

  __device__ static void flag_unless_finite(S entry, int& flag) {
    if (!algo::is_finite(algo::add_bulk(entry, R(0)))) {
      atomicOr(&flag, 1);
    }
  }

  [[nodiscard]] __device__ R bulk() const {
    return static_cast<R>(__longlong_as_double(static_cast<long long>(note_.largest)));
  }
  [[nodiscard]] __device__ R factor() const {
    return is_made_safe(call_.operation) ? algo::safety_factor(bulk()) : R(1);
  }

  /// Of n rows, in the order in which the caller's operand has them.
  template <class F>
  __device__ void for_each_entry(const Operand& operand, Index cols, F f) const {
    const Index line_length = operand.by_rows ? cols : n_;
    for (Index k = thread(); k < n_ * cols; k += thread_count()) {
      const auto line = static_cast<int>(k / line_length);
      const auto place = static_cast<int>(k - line * line_length);
      f(operand.by_rows ? line : place, operand.by_rows ? place : line);
    }
  }

  const LinearCall& call_;
  const DenseBatch<S>& batch_;
  Index b_;
  Index n_;
  S* a_;
  S* x_;
  int* order_;
  DenseNote& note_;
};

template <class S>
__global__ void __launch_bounds__(threads) dense_kernel(DenseStep step, const __grid_constant__ LinearCall call,
                                                        const __grid_constant__ DenseBatch<S> batch, Index first) {
  const DenseMember<S> member(call, batch);
  switch (step) {
    case DenseStep::import_matrix:
      return member.import_matrix();
    case DenseStep::make_safe:
      return member.make_safe();
    case DenseStep::refactor:
      if constexpr (algo::is_complex<S>) {
        member.refactor();
      }
      return;
    case DenseStep::inspect:
      return member.inspect();
    case DenseStep::import_columns:
      return member.import_columns(first);
    case DenseStep::export_result:
      return member.export_result(first);
    case DenseStep::finish:
      return member.finish();
  }
}

}  // namespace

template <algo::Number S>
cudaError_t launch_dense_step(DenseStep step, const LinearCall& call, const DenseBatch<S>& batch, Index first,
                              cudaStream_t stream) {
  // Enough blocks to fill a GPU, and no more than have work.
  const Index entries = step == DenseStep::refactor || step == DenseStep::inspect
                            ? 1
                            : call.a.rows * std::max<Index>(call.a.rows, batch.room);
  const Index blocks = std::min(divide_up(entries, 4 * threads), divide_up(4096, call.a.batch));
  dense_kernel<S><<<dim3(static_cast<unsigned>(blocks), static_cast<unsigned>(call.a.batch)), threads, 0, stream>>>(
      step, call, batch, first);
  return cudaGetLastError();
}

template cudaError_t launch_dense_step(DenseStep, const LinearCall&,
                                       const DenseBatch<NumberFor<ElementType::SHOAL_TYPE>>&, Index, cudaStream_t);

}  // namespace shoal::detail::cuda
