#include "common.hpp"

#include <array>
#include <cstdio>
#include <new>

#include "shoal/info.hpp"

namespace shoal::detail::c {
namespace {

thread_local std::array<char, 1024> last_message{};  // Fixed, so that running out of memory can be reported too.

shoal_error record(ErrorCode code, const char* message) {
  std::snprintf(last_message.data(), last_message.size(), "%s", message);
  return static_cast<shoal_error>(code);
}

shoal_matrices dense(const void* data, shoal_type type, Index batch, Index rows, Index cols, Layout layout) {
  const auto view = matrices(data, batch, rows, cols, layout);
  return {data, type, batch, rows, cols, view.batch_stride, view.row_stride, view.col_stride};
}

}  // namespace

shoal_error record_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return record(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return record(ErrorCode::out_of_memory, "out of host memory");
  } catch (const std::exception& error) {
    return record(ErrorCode::backend_failure, error.what());
  }
}

ElementType element_type_of(shoal_type type, std::string_view name) {
  if (type < SHOAL_FLOAT32 || type > SHOAL_COMPLEX128) {
    fail(ErrorCode::wrong_type, name, " has type ", type, ", expected one from SHOAL_FLOAT32 to SHOAL_COMPLEX128");
  }
  return static_cast<ElementType>(type);
}

FixedArray<3> array_of(const shoal_matrices* view, std::string_view name) {
  const shoal_matrices& m = required(view, name);
  return {
      m.data, element_type_of(m.type, name), {m.batch, m.rows, m.cols}, {m.batch_stride, m.row_stride, m.col_stride}};
}

FixedArray<2> array_of(const shoal_vectors* view, std::string_view name) {
  const shoal_vectors& v = required(view, name);
  return {v.data, element_type_of(v.type, name), {v.batch, v.size}, {v.batch_stride, v.stride}};
}

}  // namespace shoal::detail::c

using namespace shoal;
using namespace shoal::detail::c;

const char* shoal_last_error() { return last_message.data(); }

const char* shoal_version() { return version(); }

shoal_matrices shoal_row_major(const void* data, shoal_type type, int64_t batch, int64_t rows, int64_t cols) {
  return dense(data, type, batch, rows, cols, Layout::row_major);
}

shoal_matrices shoal_column_major(const void* data, shoal_type type, int64_t batch, int64_t rows, int64_t cols) {
  return dense(data, type, batch, rows, cols, Layout::column_major);
}

shoal_vectors shoal_dense_vectors(const void* data, shoal_type type, int64_t batch, int64_t size) {
  return {data, type, batch, size, size, 1};
}

shoal_error shoal_context_cpu(int threads, shoal_context** context) {
  return create(context, "context", [&] { return Context::cpu(threads); });
}

shoal_error shoal_context_cuda(void* stream, int device, shoal_context** context) {
  return create(context, "context", [&] { return Context::cuda(static_cast<CUstream_st*>(stream), device); });
}

shoal_error shoal_context_cuda_offload(int device, int threads, shoal_context** context) {
  return create(context, "context", [&] { return Context::cuda_offload(device, threads); });
}

shoal_error shoal_context_synchronize(const shoal_context* context) {
  return guarded([&] { required(context, "context").context.synchronize(); });
}

void shoal_context_destroy(shoal_context* context) { delete context; }
