// Stacks of frames, one call of pca on them, and a judge of its results.
#pragma once

#include "shoal/pca.hpp"
#include "support/placed.hpp"

namespace shoal::test {

inline constexpr std::array pixel_types{ElementType::uint8,     ElementType::int16,   ElementType::uint16,
                                        ElementType::float32,   ElementType::float64, ElementType::complex64,
                                        ElementType::complex128};

/// Frame f of stack b is member `b * depth + f`.
struct Stacks {
  Data frames;
  Index depth;

  [[nodiscard]] FrameShape shape() const {
    return {frames.type(), frames.count() / depth, depth, frames.rows(), frames.cols()};
  }
  [[nodiscard]] Stacks part(Index b) const { return {frames.part(b * depth, depth), depth}; }
};

/// Independent pixels. Integers span their whole range.
Stacks random_stacks(const FrameShape& shape, unsigned seed = 1);

/// As an 8-bit camera gives them: a static background over half the range, and noise of 2 to 4 counts.
Stacks camera_stacks(const FrameShape& shape);

inline OutputFrames frames_of(const Placed& placed, Index depth) {
  return OutputFrames(detail::FrameOperand{placed.operand(), placed.operand().batch / depth, depth});
}

struct PcaResults {
  Data output;
  Data values;
  Data vectors;
  Data status;

  friend bool operator==(const PcaResults&, const PcaResults&) = default;
};

struct PcaSetup {
  Band band;
  bool center = false;
  Arrangement input = Arrangement::rows;
  Arrangement output = Arrangement::rows;
};

/// The arguments in the memory of the plan's context, with a misaligned workspace full of NaN.
struct PcaRun {
  PcaRun(const PcaPlan& given_plan, const Stacks& stacks, const PcaSetup& given_setup);

  void start() const;
  [[nodiscard]] PcaResults results() const;
  [[nodiscard]] PcaLaunch launch() const { return {plan, {workspace.get() + 1, plan.workspace_bytes()}}; }

  PcaPlan plan;
  PcaSetup setup;
  Index depth;
  Placed frames;
  Placed output;
  Placed values;
  Placed vectors;
  Placed status;
  std::shared_ptr<std::byte> workspace;
};

PcaResults run_pca(const Context& context, const Stacks& stacks, const PcaSetup& setup);

/// The worst of three backward errors for some components of stack b, in units of max(F, 4) epsilon: of G v = w v and
/// V^H V = I in double precision, and of the projection in its own. It is infinite unless w ascends and all is finite.
double pca_error(const Stacks& stacks, bool center, const PcaResults& results, Index b);

}  // namespace shoal::test
