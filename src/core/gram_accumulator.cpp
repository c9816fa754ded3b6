#include "shoal/gram_accumulator.hpp"

#include "core/backend.hpp"
#include "core/fail.hpp"
#include "core/frame_call.hpp"
#include "core/signature.hpp"
#include "shoal/matmul.hpp"

namespace shoal {

using namespace detail;

GramAccumulator::GramAccumulator(ElementType type, Index depth, const PcaOptions& options)
    : type_(moment_type(type)), depth_(depth), center_(options.center) {
  require(1 <= depth && depth <= depth_limit, "depth is ", depth, ", expected one from 1 to ", depth_limit);
  means_.resize(depth * size_of(type_) / sizeof(double));
  matrix_.resize(depth * means_.size());
}

Input GramAccumulator::matrix() const { return Input(dense_operand(matrix_.data(), type_, 1, depth_, depth_)); }

Input GramAccumulator::means() const { return Input(dense_operand(means_.data(), type_, 1, depth_, 1)); }

void GramAccumulator::copy_to(const Output& matrix_copy, const Output& means_copy) const {
  if (matrix_copy.operand().present()) {
    copy(Context::cpu(1), matrix(), matrix_copy);
  }
  if (means_copy.operand().present()) {
    copy(Context::cpu(1), means(), means_copy);
  }
}

void GramAccumulator::add(const Context& context, const Frames& tiles) {
  const FrameShape shape = tiles.shape();
  require(shape.depth == depth_, "the tile has depth ", shape.depth, ", expected ", depth_);
  if (moment_type(shape.type) != type_) {
    fail(ErrorCode::wrong_type, "the tile has type ", name_of(shape.type), ", expected ",
         is_complex(type_) ? "a complex" : "a real", " one");
  }
  // The matrices of all tiles, and then their means.
  std::vector<double> found(shape.batch * (matrix_.size() + means_.size()));
  const auto part = [&](const void* memory, bool of_means, Index first, Index count) {
    const double* const start =
        static_cast<const double*>(memory) +
        (of_means ? shape.batch * matrix_.size() + first * means_.size() : first * matrix_.size());
    return Output(dense_operand(start, type_, count, depth_, of_means ? 1 : depth_));
  };
  const bool on_gpu = context.kind() == Context::Kind::cuda;
  const Workspace device(context, on_gpu ? found.size() * sizeof(double) : 0);
  const void* const target = on_gpu ? static_cast<void*>(std::span<std::byte>(device).data()) : found.data();
  gram(context, tiles, part(target, false, 0, shape.batch), center_ ? part(target, true, 0, shape.batch) : Output{});
  if (on_gpu) {
    cuda_backend().download(context, target, std::as_writable_bytes(std::span(found)));
  }
  for (Index b = 0; b < shape.batch; ++b) {
    merge(shape.height * shape.width, part(found.data(), false, b, 1), part(found.data(), true, b, 1));
  }
}

void GramAccumulator::merge(const GramAccumulator& other) {
  require(other.center_ == center_, "one accumulator centres its frames and the other does not");
  merge(other.pixels_, other.matrix(), other.means());
}

// Two sets of m and n pixels, centred on their own means, have together the sum of their matrices plus
// d d^H m n / (m + n), where d is the difference of the means (Chan, Golub and LeVeque). Nothing cancels in that.
void GramAccumulator::merge(Index other_pixels, const Input& other_matrix, const Input& other_means) {
  require(0 <= other_pixels && other_pixels <= INT64_MAX - pixels_, "pixels is ", other_pixels, ", expected 0 or more");
  const Signature signature("the accumulator", matrix());
  // Copies are checked, have one layout, and let an accumulator merge with itself.
  GramAccumulator other(type_, depth_);
  copy(Context::cpu(1), Input(signature.input("matrix", other_matrix, depth_, depth_)),
       Output(other.matrix().operand()));
  if (center_) {
    copy(Context::cpu(1), Input(signature.input("means", other_means, depth_, 1)), Output(other.means().operand()));
  }
  if (other_pixels == 0) {
    return;
  }
  const double share = static_cast<double>(other_pixels) / static_cast<double>(pixels_ + other_pixels);
  const double weight = share * static_cast<double>(pixels_);
  std::vector<double>& difference = other.means_;
  for (std::size_t k = 0; k < means_.size(); ++k) {
    difference[k] -= means_[k];
    means_[k] += share * difference[k];
  }
  const Operand correction = other.matrix().operand();
  for (std::size_t k = 0; k < matrix_.size(); ++k) {
    matrix_[k] += other.matrix_[k];
  }
  for (int row = 0; center_ && row < depth_; ++row) {
    for (int col = 0; col <= row; ++col) {
      store_gram(correction, 0, row, col, [&](int p, int q) { return weight * difference[p] * difference[q]; });
    }
  }
  for (std::size_t k = 0; center_ && k < matrix_.size(); ++k) {
    matrix_[k] += other.matrix_[k];
  }
  pixels_ += other_pixels;
}

}  // namespace shoal
