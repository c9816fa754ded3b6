#include "core/host_copy.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/blocks.hpp"
#include "core/element.hpp"
#include "core/parallel.hpp"
#include "core/sizes.hpp"

namespace shoal::detail {
namespace {

/// What a thread takes at a time. Streamed copies come one after another, and each waits for its last thread.
constexpr Index piece_bytes(Stores stores) { return Index{1} << (stores == Stores::streaming ? 16 : 18); }

/// Members that are copied side by side, so that a cache line is used whole whichever index runs fastest.
constexpr Index group_size = 16;

void copy_run(void* target, const void* source, std::size_t bytes, [[maybe_unused]] Stores stores) {
  auto* to = static_cast<char*>(target);
  const auto* from = static_cast<const char*>(source);
#ifdef __SSE2__
  constexpr std::size_t line = 64;
  if (stores == Stores::streaming && bytes >= 2048) {
    const std::size_t head = -reinterpret_cast<std::uintptr_t>(to) % line;
    std::memcpy(to, from, head);
    // The prefetcher stops at the end of each page, so several parts go side by side.
    constexpr std::size_t parts = 4;
    const std::size_t part = (bytes - head) / (parts * line) * line;
    for (std::size_t at = head; at < head + part; at += line) {
      for (std::size_t begin = at; begin < at + parts * part; begin += part) {
        for (std::size_t k = begin; k < begin + line; k += sizeof(__m128i)) {
          _mm_stream_si128(reinterpret_cast<__m128i*>(to + k),
                           _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + k)));
        }
      }
    }
    _mm_sfence();
    const std::size_t done = head + parts * part;
    to += done;
    from += done;
    bytes -= done;
  }
#endif
  std::memcpy(to, from, bytes);
}

/// Task t is row `t % rows` of group `t / rows`.
template <class Bytes>
void copy_rows(const Operand& from, const Operand& to, Index begin, Index end, Stores stores) {
  const bool whole_rows = to.cols >= 8 && from.col_stride == 1 && to.col_stride == 1 &&
                          from.kind != Operand::Kind::field && to.kind != Operand::Kind::field;
  std::array<std::intptr_t, group_size> sources{};
  std::array<std::intptr_t, group_size> targets{};
  Index count = 0;
  for (Index task = begin; task < end; ++task) {
    const auto row = static_cast<int>(task % to.rows);
    if (task == begin || row == 0) {
      const Index first = task / to.rows * group_size;
      count = std::min(group_size, to.batch - first);
      for (Index m = 0; m < count; ++m) {
        sources[m] = from.member<Bytes>(first + m);
        targets[m] = to.member<Bytes>(first + m);
      }
    }
    const auto move = [&](int col, auto copy) {
      const std::intptr_t source = from.entry<Bytes>(row, col);
      const std::intptr_t target = to.entry<Bytes>(row, col);
      for (Index m = 0; m < count; ++m) {
        copy(&Operand::element<Bytes>(targets[m] + target), &Operand::element<Bytes>(sources[m] + source));
      }
    };
    const auto cols = static_cast<int>(to.cols);
    const int left = to.region.side < 0 ? std::max(row + to.region.gap, 0) : 0;
    const int right = to.region.side > 0 ? std::min(row - to.region.gap + 1, cols) : cols;
    if (whole_rows && left < right) {
      move(left,
           [&](void* target, const void* source) { copy_run(target, source, (right - left) * sizeof(Bytes), stores); });
    }
    for (int col = left; !whole_rows && col < right; ++col) {
      move(col, [](void* target, const void* source) { std::memcpy(target, source, sizeof(Bytes)); });
    }
  }
}

template <std::size_t Size>
void copy_elements(const Operand& from, const Operand& to, int threads, Stores stores) {
  using Bytes = std::array<std::byte, Size>;
  if (is_one_run(from) && is_one_run(to) && (to.region.side == 0 || !to.written)) {
    parallel_for(to.batch * to.rows * to.cols, piece_bytes(stores) / Size, threads,
                 [&](Index begin, Index count, int /*thread*/) {
                   copy_run(&to.at<Bytes>(0) + begin, &from.at<Bytes>(0) + begin, count * Size, stores);
                 });
    return;
  }
  const Index piece = divide_up(piece_bytes(stores), std::min(to.batch, group_size) * to.cols * Size);
  parallel_for(
      divide_up(to.batch, group_size) * to.rows, piece, threads,
      [&](Index begin, Index count, int /*thread*/) { copy_rows<Bytes>(from, to, begin, begin + count, stores); });
}

}  // namespace

Operand dense_like(const Operand& model, const void* memory) {
  const bool by_rows = model.prefers_rows();
  Operand dense = model;
  dense.data = memory;
  dense.kind = Operand::Kind::strided;
  dense.row_stride = by_rows ? model.cols : 1;
  dense.col_stride = by_rows ? 1 : model.rows;
  dense.origin = dense.first = 0;
  dense.rank = 1;
  dense.axes[0] = {model.batch, model.rows * model.cols};
  return dense;
}

void copy_on_host(Operand from, Operand to, int threads, Stores stores) {
  if (!to.prefers_rows()) {
    from = from.transposed();
    to = to.transposed();
  }
  constexpr std::array by_size{copy_elements<1>, copy_elements<2>, copy_elements<4>, copy_elements<8>,
                               copy_elements<16>};
  by_size.at(std::countr_zero(static_cast<unsigned>(size_of(to.type))))(from, to, threads, stores);
}

}  // namespace shoal::detail
