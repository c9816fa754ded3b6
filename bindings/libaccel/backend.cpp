// libaccel_cuda.so, on Shoal's C API. No exported routine calls another: libaccel.so has the same names, and would
// take such a call.
#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "common.hpp"
#include "libaccel_cuda.h"
#include "shoal_api.hpp"

namespace {

using namespace shoal;
using namespace shoal::detail;
using namespace shoal::detail::accel;

template <class T>
constexpr shoal_type type_of = sizeof(T) == 4 ? SHOAL_FLOAT32 : SHOAL_FLOAT64;

/// The GPU that SHOAL_DEVICE names, -1 for the current one, or none for the CPU.
std::optional<int> chosen_gpu() {
  const char* const setting = std::getenv("SHOAL_DEVICE");
  const std::string_view name = setting != nullptr ? setting : "";
  if (name == "cpu") {
    return std::nullopt;
  }
  if (name.empty() || name == "cuda") {
    return -1;
  }
  constexpr std::string_view prefix = "cuda:";
  int gpu = -1;
  const bool numbered =
      name.starts_with(prefix) && std::from_chars(name.begin() + prefix.size(), name.end(), gpu).ptr == name.end();
  require(numbered && gpu >= 0, "SHOAL_DEVICE is \"", name, "\", expected cpu, cuda or cuda:N");
  return gpu;
}

const cuda_context& required(cuda_context_t context) {
  require(context != nullptr, "the context is null, expected one from a successful cuda_init");
  return *context;
}

void require_size(const char* name, int64_t size) { require(size >= 0, name, " is ", size, ", expected 0 or more"); }

shoal_view column_major(const void* data, shoal_type type, int64_t rows, int64_t cols, int64_t pitch) {
  return {data, SHOAL_STRIDED, type, 1, rows, cols, 0, 1, pitch, {}};
}

template <class T>
shoal_view callers_matrix(const char* name, const T* data, int64_t rows, int64_t cols, int64_t pitch) {
  require(pitch >= rows, "ld", name, " is ", pitch, ", expected at least the ", rows, " rows of ", name);
  require(data != nullptr || rows == 0 || cols == 0, name, " is a null pointer");
  return column_major(data, type_of<T>, rows, cols, pitch);
}

/// A square matrix where the context computes. Results wait there until all has gone well, so that a caller who falls
/// back on another solver still has its inputs.
class Resident {
 public:
  Resident(const cuda_context& context, shoal_type type, int64_t n) : context_(context) {
    require(n <= std::numeric_limits<int>::max() / 2, "n is ", n, ", which is more than any memory holds");
    context.api.check(context.api.allocate(context.handle, n * n * (type == SHOAL_FLOAT32 ? 4 : 8), &memory_));
    view_ = column_major(memory_, type, n, n, n);
  }
  Resident(const Resident&) = delete;
  Resident& operator=(const Resident&) = delete;
  ~Resident() { context_.api.free(context_.handle, memory_); }

  [[nodiscard]] const shoal_view* view() const { return &view_; }

 private:
  const cuda_context& context_;
  void* memory_ = nullptr;
  shoal_view view_{};
};

void require_solved(shoal_status status, const char* matrix) {
  require(status != SHOAL_NONFINITE, "the lower triangle of ", matrix, " holds a NaN or an infinity");
  require(status != SHOAL_NOT_POSITIVE_DEFINITE, "b is not positive definite");
  require(status != SHOAL_NO_CONVERGENCE, "the eigensolver did not converge");
  require(status == SHOAL_OK, "the results are out of range");
}

/// Without `b` the problem is the standard one.
template <class T>
void solve(const cuda_context& context, const shoal_view& a, const shoal_view* b, T* w) {
  const ShoalApi& api = context.api;
  const int64_t n = a.rows;
  require(w != nullptr || n == 0, "w is a null pointer");
  const Resident vectors(context, a.type, n);
  const Resident factor(context, a.type, b != nullptr ? n : 0);
  std::vector<T> found(n);
  const shoal_view values = column_major(found.data(), a.type, n, 1, n);
  shoal_status outcome = SHOAL_OK;
  const shoal_view status = column_major(&outcome, SHOAL_INT32, 1, 1, 1);
  if (b == nullptr) {
    api.check(api.eigh(context.handle, &a, &values, vectors.view(), &status, nullptr));
    require_solved(outcome, "a");
  } else {
    shoal_generalized_options options{};
    options.factored = 1;
    api.check(api.copy(context.handle, b, factor.view()));
    api.check(api.cholesky(context.handle, factor.view(), factor.view(), &status, nullptr));
    require_solved(outcome, "b");
    api.check(api.generalized_eigh(context.handle, &a, factor.view(), &values, vectors.view(), &status, &options));
    require_solved(outcome, "a");
    api.check(api.copy(context.handle, factor.view(), b));
  }
  api.check(api.copy(context.handle, vectors.view(), &a));
  std::ranges::copy(found, w);
}

template <class T>
void syevd(cuda_context_t context, int64_t n, T* a, int64_t lda, T* w) {
  require_size("n", n);
  solve(required(context), callers_matrix("a", a, n, n, lda), nullptr, w);
}

template <class T>
void sygvd(cuda_context_t context, int64_t n, T* a, int64_t lda, T* b, int64_t ldb, T* w) {
  require_size("n", n);
  const shoal_view metric = callers_matrix("b", b, n, n, ldb);
  solve(required(context), callers_matrix("a", a, n, n, lda), &metric, w);
}

bool transposes(const char* name, char given) {
  const int letter = std::toupper(static_cast<unsigned char>(given));
  require(letter == 'N' || letter == 'T' || letter == 'C', name, " is '", std::isprint(letter) != 0 ? given : '?',
          "', expected 'N', 'T' or 'C'");
  return letter != 'N';
}

template <class T>
void gemm(cuda_context_t given, char trans_a, char trans_b, int64_t m, int64_t n, int64_t k, T alpha, const T* a,
          int64_t lda, const T* b, int64_t ldb, T beta, T* c, int64_t ldc) {
  const cuda_context& context = required(given);
  require_size("m", m);
  require_size("n", n);
  require_size("k", k);
  const int64_t inner = alpha == 0 ? 0 : k;
  const bool turn_a = transposes("trans_a", trans_a);
  const bool turn_b = transposes("trans_b", trans_b);
  const shoal_view left = callers_matrix("a", a, turn_a ? inner : m, turn_a ? m : inner, lda);
  const shoal_view right = callers_matrix("b", b, turn_b ? n : inner, turn_b ? inner : n, ldb);
  const shoal_view product = callers_matrix("c", c, m, n, ldc);
  const shoal_complex of_product{alpha, 0};
  const shoal_complex of_c{beta, 0};
  const shoal_matmul_options options{turn_a ? SHOAL_TRANSPOSE : SHOAL_NO_TRANSFORM,
                                     turn_b ? SHOAL_TRANSPOSE : SHOAL_NO_TRANSFORM, &of_product, &of_c};
  context.api.check(context.api.matmul(context.handle, &left, &right, &product, &options));
}

}  // namespace

cuda_context_t cuda_init(int* err) {
  cuda_context_t result = nullptr;
  reporting(__func__, err, [&] {
    const std::optional<int> gpu = chosen_gpu();
    auto context = std::make_unique<cuda_context>(cuda_context{ShoalApi(!gpu)});
    const ShoalApi& api = context->api;
    api.check(gpu ? api.context_cuda_offload(*gpu, 0, nullptr, &context->handle)
                  : api.context_cpu(0, &context->handle));
    result = context.release();
  });
  return result;
}

void cuda_finalize(cuda_context_t ctx, int* err) {
  reporting(__func__, err, [&] {
    const cuda_context& context = required(ctx);
    context.api.context_destroy(context.handle);
    delete ctx;
  });
}

void cuda_ssyevd(cuda_context_t ctx, int64_t n, float* a, int64_t lda, float* w, int* err) {
  reporting(__func__, err, [&] { syevd(ctx, n, a, lda, w); });
}

void cuda_dsyevd(cuda_context_t ctx, int64_t n, double* a, int64_t lda, double* w, int* err) {
  reporting(__func__, err, [&] { syevd(ctx, n, a, lda, w); });
}

void cuda_ssygvd(cuda_context_t ctx, int64_t n, float* a, int64_t lda, float* b, int64_t ldb, float* w, int* err) {
  reporting(__func__, err, [&] { sygvd(ctx, n, a, lda, b, ldb, w); });
}

void cuda_dsygvd(cuda_context_t ctx, int64_t n, double* a, int64_t lda, double* b, int64_t ldb, double* w, int* err) {
  reporting(__func__, err, [&] { sygvd(ctx, n, a, lda, b, ldb, w); });
}

void cuda_sgemm(cuda_context_t ctx, char trans_a, char trans_b, int64_t m, int64_t n, int64_t k, float alpha,
                const float* a, int64_t lda, const float* b, int64_t ldb, float beta, float* c, int64_t ldc, int* err) {
  reporting(__func__, err, [&] { gemm(ctx, trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc); });
}

void cuda_dgemm(cuda_context_t ctx, char trans_a, char trans_b, int64_t m, int64_t n, int64_t k, double alpha,
                const double* a, int64_t lda, const double* b, int64_t ldb, double beta, double* c, int64_t ldc,
                int* err) {
  reporting(__func__, err, [&] { gemm(ctx, trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc); });
}
