#include "support/stacks.hpp"

#include <cmath>
#include <random>

#include "core/frame_call.hpp"
#include "support/job.hpp"

namespace shoal::test {
namespace {

using Wide = std::complex<long double>;

Stacks blank(const FrameShape& shape) {
  return {{shape.type, shape.batch * shape.depth, shape.height, shape.width}, shape.depth};
}

/// The rows of X.
std::vector<std::vector<std::complex<double>>> rows_of(const Stacks& stacks, Index b, bool center) {
  const Index width = stacks.frames.cols();
  std::vector rows(stacks.depth, std::vector<std::complex<double>>(stacks.frames.rows() * width));
  for (Index f = 0; f < stacks.depth; ++f) {
    Wide sum = 0;
    for (Index p = 0; p < std::ssize(rows[f]); ++p) {
      sum += rows[f][p] = stacks.frames(b * stacks.depth + f, p / width, p % width);
    }
    for (Index p = 0; center && p < std::ssize(rows[f]); ++p) {
      rows[f][p] = std::complex<double>(Wide(rows[f][p]) - sum / static_cast<long double>(rows[f].size()));
    }
  }
  return rows;
}

}  // namespace

Stacks random_stacks(const FrameShape& shape, unsigned seed) {
  std::mt19937 generator(seed);
  const double span = !detail::is_integer(shape.type) ? 2 : shape.type == ElementType::uint8 ? 256 : 65536;
  const double low = shape.type == ElementType::uint8 || shape.type == ElementType::uint16 ? 0 : -span / 2;
  std::uniform_real_distribution<double> pixel(low, low + span);
  Stacks stacks = blank(shape);
  for (Index f = 0; f < stacks.frames.count(); ++f) {
    stacks.frames.fill(
        f, [&](Index /*i*/, Index /*j*/) { return std::complex<double>{pixel(generator), pixel(generator)}; });
  }
  return stacks;
}

Stacks camera_stacks(const FrameShape& shape) {
  std::minstd_rand generator(1);  // NOLINT(bugprone-random-generator-seed)
  Stacks stacks = blank(shape);
  for (Index f = 0; f < stacks.frames.count(); ++f) {
    const double spread = 7 + 7 * static_cast<double>(f % shape.depth) / static_cast<double>(shape.depth);
    stacks.frames.fill(f, [&](Index i, Index j) {
      const double noise = spread * (static_cast<double>(generator()) / std::minstd_rand::max() - 0.5);
      return static_cast<double>(64 + (37 * i + j * j) % 128) + std::nearbyint(noise);
    });
  }
  return stacks;
}

PcaRun::PcaRun(const PcaPlan& given_plan, const Stacks& stacks, const PcaSetup& given_setup)
    : plan(given_plan),
      setup(given_setup),
      depth(stacks.depth),
      frames(plan.context(), stacks.frames, setup.input),
      output(plan.context(), blank(projection_shape(stacks.shape(), setup.band)).frames, setup.output),
      values(plan.context(), {ElementType::float64, stacks.shape().batch, setup.band.end - setup.band.begin, 1},
             setup.output),
      vectors(plan.context(),
              {detail::moment_type(stacks.frames.type()), values.operand().batch, depth, values.operand().rows},
              setup.output),
      status(plan.context(), {ElementType::int32, values.operand().batch, 1, 1}),
      workspace(poisoned_workspace(plan.context(), plan.workspace_bytes() + 1)) {}

void PcaRun::start() const {
  pca(launch(), frames_of(frames, depth), setup.band, frames_of(output, values.operand().rows), values.view(),
      vectors.view(), status.view(), {setup.center});
}

PcaResults PcaRun::results() const {
  return {output.download(), values.download(), vectors.download(), status.download()};
}

PcaResults run_pca(const Context& context, const Stacks& stacks, const PcaSetup& setup) {
  const PcaRun run(PcaPlan(context, stacks.shape()), stacks, setup);
  run.start();
  return run.results();
}

double pca_error(const Stacks& stacks, bool center, const PcaResults& results, Index b) {
  const auto x = rows_of(stacks, b, center);
  const Index depth = stacks.depth;
  const Index count = results.values.rows();
  const Index width = stacks.frames.cols();
  double trace = std::numeric_limits<double>::min();
  double largest = trace;
  for (const auto& row : x) {
    for (const auto pixel : row) {
      trace += std::norm(pixel);
      largest = std::max(largest, std::norm(pixel));
    }
  }
  const auto unit = static_cast<double>(std::max<Index>(depth, 4));
  double worst = results.status(b) == 0.0 ? 0 : HUGE_VAL;
  const auto include = [&](std::complex<double> error, double scale, ElementType type) {
    const double size = std::sqrt(std::norm(error / scale)) / (unit * epsilon_of(type));
    worst = std::isnan(size) ? HUGE_VAL : std::max(worst, size);
  };
  const Index samples = std::min<Index>(count, depth * std::ssize(x[0]) > 1 << 16 ? 3 : 40);
  for (Index sample = 0; sample < samples; ++sample) {
    const Index j = sample * (count - 1) / std::max<Index>(samples - 1, 1);
    std::vector<std::complex<double>> y(x[0].size());
    for (Index f = 0; f < depth; ++f) {
      const auto weight = std::conj(results.vectors(b, f, j));
      std::ranges::transform(y, x[f], y.begin(), [&](auto sum, auto pixel) { return sum + weight * pixel; });
    }
    for (Index p = 0; p < std::ssize(y); ++p) {
      include(results.output(b * count + j, p / width, p % width) - y[p], std::sqrt(largest), results.output.type());
    }
    for (Index f = 0; f < depth; ++f) {
      Wide residual = -results.values(b, j) * results.vectors(b, f, j);
      for (Index p = 0; p < std::ssize(y); ++p) {
        residual += x[f][p] * std::conj(y[p]);
      }
      include(std::complex<double>(residual), trace, ElementType::float64);
    }
    for (Index i = 0; i < count; ++i) {
      std::complex<double> product = i == j ? -1 : 0;
      for (Index f = 0; f < depth; ++f) {
        product += std::conj(results.vectors(b, f, i)) * results.vectors(b, f, j);
      }
      include(product, 1, ElementType::float64);
      worst = i < j && results.values(b, i).real() > results.values(b, j).real() ? HUGE_VAL : worst;
    }
  }
  return worst;
}

}  // namespace shoal::test
