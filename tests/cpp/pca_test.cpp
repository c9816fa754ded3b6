// The contract of pca, its steps and its accumulator, in every kind of context.
#include <cmath>

#include "core/frame_call.hpp"
#include "shoal/gram_accumulator.hpp"
#include "support/judge.hpp"
#include "support/stacks.hpp"
#include "support/targets.hpp"

namespace shoal::test {
namespace {

using enum ElementType;

SHOAL_SUITE(Pca, context_targets());

void for_each_pixel_type(const std::function<void(ElementType)>& f) {
  for (const ElementType type : pixel_types) {
    SCOPED_TRACE(detail::name_of(type));
    f(type);
  }
}

/// The largest difference, over the largest entry of `expected`.
double distance(const Data& found, const Data& expected) {
  double difference = 0;
  double largest = 0;
  for (Index k = 0; k < found.count() * found.rows() * found.cols(); ++k) {
    difference = std::max(std::abs(found(0, 0, k) - expected(0, 0, k)), difference);
    largest = std::max(largest, std::abs(expected(0, 0, k)));
    if (std::isnan(difference)) {
      return HUGE_VAL;
    }
  }
  return difference / largest;
}

Data gram_of(const Context& context, const Stacks& stacks, bool center = false) {
  const FrameShape shape = stacks.shape();
  const Placed frames(context, stacks.frames);
  const Placed matrices(context, {detail::moment_type(shape.type), shape.batch, shape.depth, shape.depth});
  const Placed means(context, {detail::moment_type(shape.type), shape.batch, shape.depth, 1});
  gram(context, frames_of(frames, shape.depth), matrices.view(), center ? means.view() : Output{});
  return matrices.download();
}

TEST_P(Pca, IsRightForEveryTypeAroundTheSizesOfItsTiles) {
  for_each_pixel_type([&](ElementType type) {
    // Depth, height and width.
    for (const auto [depth, height, width] : {std::array<Index, 3>{1, 1, 1},
                                              {2, 3, 1},
                                              {5, 1, 3},
                                              {16, 16, 48},
                                              {17, 7, 75},
                                              {32, 9, 128},
                                              {33, 5, 11},
                                              {70, 4, 32}}) {
      const Stacks stacks = random_stacks({type, 2, depth, height, width});
      for (const bool center : {false, true}) {
        const PcaResults results = run_pca(context(), stacks, {{0, depth}, center});
        EXPECT_LE(pca_error(stacks, center, results, 1), error_limit) << "depth " << depth << ", center " << center;
      }
    }
  });
}

TEST_P(Pca, TakesLargeFramesDeepStacksAndLongBatches) {
  for (const FrameShape shape : {FrameShape{uint16, 2, 9, 300, 301},
                                 {complex64, 1, 200, 8, 40},
                                 {uint8, 1, 1024, 2, 64},
                                 {float32, 70000, 2, 1, 3}}) {
    const Stacks stacks = random_stacks(shape);
    const PcaResults results = run_pca(context(), stacks, {{shape.depth - 2, shape.depth}});
    EXPECT_LE(pca_error(stacks, false, results, shape.batch - 1), error_limit) << "depth " << shape.depth;
  }
}

TEST_P(Pca, ABandIsASliceOfTheWhole) {
  const Stacks stacks = random_stacks({complex64, 1, 21, 6, 10});
  const PcaResults whole = run_pca(context(), stacks, {{0, 21}});
  for (const Band band : {Band{0, 1}, {3, 20}, {20, 21}}) {
    const PcaResults part = run_pca(context(), stacks, {band});
    EXPECT_TRUE(part.output == whole.output.part(band.begin, band.end - band.begin));
    EXPECT_EQ(part.values(0, 0), whole.values(0, band.begin));
    EXPECT_EQ(part.vectors(0, 20, 0), whole.vectors(0, 20, band.begin));
  }
}

TEST_P(Pca, EveryArrangementGivesTheSameBitsAndKeepsItsGaps) {
  for_each_pixel_type([&](ElementType type) {
    // In a crop with long rows, some tiles lie within a row and some do not.
    const Stacks narrow = random_stacks({type, 2, 6, 37, 16});
    const Stacks broad = random_stacks({type, 1, 11, 2, 700});
    for (const auto& [stacks, center] : {std::pair{narrow, false}, {narrow, true}, {broad, false}, {broad, true}}) {
      const Band band{1, stacks.depth - 1};
      const PcaResults expected = run_pca(context(), stacks, {band, center});
      constexpr int strided = static_cast<int>(Arrangement::pointers);
      for (int k = 1; k < strided; ++k) {
        const PcaSetup setup{band, center, static_cast<Arrangement>(k), static_cast<Arrangement>((k + 2) % strided)};
        EXPECT_TRUE(run_pca(context(), stacks, setup) == expected) << "arrangement " << k << ", center " << center;
      }
    }
  });
}

TEST_P(Pca, TakesTheSubAperturesAlongARowAsABatch) {
  const Stacks whole = random_stacks({uint8, 1, 5, 20, 112});
  const Placed placed(context(), whole.frames);
  for (const Index left : {16, 3}) {  // Only the first can be read in whole words.
    Stacks copied{{uint8, 15, 8, 32}, 5};
    for (Index k = 0; k < 15; ++k) {
      copied.frames.fill(k, [&](Index i, Index j) { return whole.frames(k % 5, 2 + i, left + k / 5 * 32 + j); });
    }
    const FrameView<const std::uint8_t> view{
        placed.matrices<std::uint8_t>().data + Index{2} * 112 + left, 3, 5, 8, 32, 32, Index{20} * 112, 112, 1};
    const PcaRun run(PcaPlan(context(), copied.shape()), copied, {{0, 4}});
    pca(context(), view, {0, 4}, frames_of(run.output, 4), run.values.view(), run.vectors.view(), run.status.view());
    EXPECT_TRUE(run.results() == run_pca(context(), copied, {{0, 4}}));
  }
}

TEST_P(Pca, TheGramMatrixOfIntegersIsExact) {
  for (const ElementType type : {uint8, int16, uint16}) {
    Stacks stacks = random_stacks({type, 1, 3, 400, 512});
    stacks.frames.fill(1, [&](Index /*i*/, Index /*j*/) {
      return type == int16 ? -32768.0 : type == uint8 ? 255 : 65535;
    });
    const Data found = gram_of(context(), stacks);
    for (Index k = 0; k < 9; ++k) {
      double sum = 0;
      for (Index p = 0; p < Index{400} * 512; ++p) {
        sum += stacks.frames(k / 3, 0, p).real() * stacks.frames(k % 3, 0, p).real();
      }
      EXPECT_EQ(found(0, k / 3, k % 3), sum) << detail::name_of(type);
    }
  }
}

TEST_P(Pca, CentringLosesNothingUnderALargeOffset) {
  const Stacks small = random_stacks({uint8, 1, 4, 30, 41});
  Stacks lifted{{float32, 4, 30, 41}, 4};
  for (Index f = 0; f < 4; ++f) {
    lifted.frames.fill(f, [&](Index i, Index j) { return small.frames(f, i, j) + 1e7; });
  }
  const PcaResults expected = run_pca(context(), small, {{0, 4}, true});
  const PcaResults found = run_pca(context(), lifted, {{0, 4}, true});
  EXPECT_LE(distance(found.values, expected.values), 1e-13);
  EXPECT_LE(distance(found.output, expected.output), 1e-6);
}

TEST_P(Pca, TheFilterIsTheVectorsTimesTheProjection) {
  for_each_pixel_type([&](ElementType type) {
    const Stacks stacks = random_stacks({type, 1, 19, 5, 13});
    const bool center = detail::size_of(type) % 8 == 0;
    const PcaRun run(PcaPlan(context(), stacks.shape()), stacks, {{2, 15}, center});
    run.start();
    const PcaResults parts = run.results();
    Data expected(parts.output.type(), 19, 5, 13);
    const Placed filtered(context(), expected, Arrangement::padded);
    for (Index f = 0; f < 19; ++f) {
      expected.fill(f, [&](Index i, Index j) {
        std::complex<double> sum = 0;
        for (Index k = 0; k < 13; ++k) {
          sum += parts.vectors(0, f, k) * parts.output(k, i, j);
        }
        return sum;
      });
    }
    pca_filter(run.launch(), frames_of(run.frames, 19), {2, 15}, frames_of(filtered, 19), {}, {}, {center});
    EXPECT_LE(distance(filtered.download(), expected), 20 * epsilon_of(expected.type()));
  });
}

TEST_P(Pca, ANonfiniteStackGetsItsStatusAndNaNAndHarmsNoOther) {
  for (const ElementType type : scalar_types) {
    for (const Index depth : {3, 35, 66}) {
      Stacks stacks = random_stacks({type, 4, depth, 3, 7});
      const PcaResults clean = run_pca(context(), stacks, {{1, 3}});
      stacks.frames.set(2 * depth - 1, 2, 6, NAN);
      stacks.frames.set(2 * depth, 0, 0, is_single(type) ? HUGE_VAL : 1e200);
      const PcaResults results = run_pca(context(), stacks, {{1, 3}});
      for (const Index b : {1, 2}) {
        EXPECT_TRUE(failed({results.values, results.vectors, results.status}, b, Status::nonfinite));
        EXPECT_TRUE(std::isnan(results.output(2 * b, 1, 1).real()));
      }
      EXPECT_TRUE(results.output.part(0, 2) == clean.output.part(0, 2) &&
                  results.output.part(6, 2) == clean.output.part(6, 2));
    }
  }
}

TEST_P(Pca, APlanTakesOtherBandsBuffersAndFewerStacks) {
  const Stacks stacks = random_stacks({uint16, 3, 12, 40, 50});
  const PcaPlan plan(context(), stacks.shape());
  const PcaRun all(plan, stacks, {{0, 12}});
  all.start();
  for (Index b = 0; b < 3; ++b) {
    const PcaRun one(plan, stacks.part(b), {{b, b + 5}});
    one.start();
    EXPECT_TRUE(one.results().output == all.results().output.part(b * 12 + b, 5));
  }
}

TEST_P(Pca, TakesNoStacksAndFramesWithoutPixels) {
  EXPECT_EQ(run_pca(context(), random_stacks({uint8, 0, 3, 4, 4}), {{0, 2}}).values.count(), 0);
  for (const bool center : {false, true}) {
    const PcaResults results = run_pca(context(), random_stacks({float32, 2, 3, 0, 4}), {{0, 3}, center});
    EXPECT_EQ(results.values(1, 2), 0.0);
    EXPECT_EQ(results.status(1), 0.0);
  }
}

TEST_P(Pca, AccumulatedTilesGiveTheMatrixAndProjectionOfTheWhole) {
  for (const ElementType type : {uint16, complex128}) {
    for (const bool center : {false, true}) {
      const Stacks stacks = random_stacks({type, 1, 7, 12, 9});
      const PcaRun run(PcaPlan(context(), stacks.shape()), stacks, {{2, 6}, center});
      const auto rows = [&](Index first, Index count) {
        detail::FrameOperand tile = frames_of(run.frames, 7).operand();
        tile.images.origin = first * 9;
        tile.images.rows = count;
        return Frames(tile);
      };
      GramAccumulator sums(type, 7, {center});
      GramAccumulator other(type, 7, {center});
      sums.merge(other);
      sums.add(context(), rows(0, 1));
      sums.add(context(), rows(1, 0));
      other.add(context(), rows(1, 7));
      other.add(context(), rows(8, 4));
      sums.merge(other);
      EXPECT_EQ(sums.pixels(), 12 * 9);
      const Placed matrix(Context::cpu(), {detail::moment_type(type), 1, 7, 7}, Arrangement::columns);
      const Placed means(Context::cpu(), {detail::moment_type(type), 1, 7, 1});
      sums.copy_to(matrix.view(), means.view());
      EXPECT_LE(distance(matrix.download(), gram_of(context(), stacks, center)), type == uint16 && !center ? 0 : 1e-14);

      run.start();
      const Data expected = run.output.download();
      run.output.upload({expected.type(), 4, 12, 9});
      project_frames(context(), rows(0, 12), run.vectors.view(), frames_of(run.output, 4),
                     Placed(context(), means.download()).view());
      EXPECT_LE(distance(run.output.download(), expected), 20 * epsilon_of(expected.type()));
    }
  }
}

TEST_P(Pca, MisuseIsNamedBeforeAnythingIsWritten) {
  const Stacks stacks = random_stacks({float32, 2, 4, 3, 5});
  const PcaRun run(PcaPlan(context(), stacks.shape()), stacks, {{0, 2}});
  const PcaResults before = run.results();
  const OutputFrames frames = frames_of(run.frames, 4);
  const OutputFrames output = frames_of(run.output, 2);
  const auto with_band = [&](Band band) { return [&, band] { pca(context(), frames, band, output, {}, {}, {}); }; };
  EXPECT_TRUE(refuses(with_band({2, 2}), "the band is (2, 2), expected 0 <= begin < end <= 4"));
  EXPECT_TRUE(refuses(with_band({-1, 1}), "the band is (-1, 1)"));
  EXPECT_TRUE(refuses(with_band({3, 5}), "the band is (3, 5)"));
  EXPECT_TRUE(refuses(with_band({0, 3}), "projection has shape (2, 2, 3, 5), expected (2, 3, 3, 5)"));
  EXPECT_TRUE(refuses([&] { pca_filter(context(), frames, {0, 2}, frames, {}, {}); }, "filtered overlaps frames"));
  EXPECT_TRUE(refuses([&] { pca(context(), frames, {0, 2}, output, run.vectors.view(), {}, {}); }, "values has shape"));
  EXPECT_TRUE(refuses([&] { pca(run.launch(), output, {0, 1}, {}, {}, {}, run.status.view()); },
                      "frames is float32 (2, 2, 3, 5), but the plan is for float32 (2, 4, 3, 5)"));
  EXPECT_TRUE(refuses([&] { PcaPlan(context(), {uint8, 1, 1 << 20, 1, 1}); }, "expected a depth from 1 to 16384"));
  EXPECT_TRUE(
      refuses([&] { PcaPlan(context(), {int32, 1, 2, 1, 1}); }, "frames has type int32", ErrorCode::wrong_type));
  EXPECT_TRUE(refuses([&] { GramAccumulator(uint8, 3).add(context(), frames); }, "the tile has depth 4, expected 3"));
  if (run.plan.workspace_bytes() > 0) {
    EXPECT_TRUE(refuses([&] { pca(run.plan, frames, {0, 2}, output, {}, {}, {}); }, "workspace has 0 bytes"));
  }
  EXPECT_TRUE(run.results() == before);
}

SHOAL_SUITE(PcaThreads, std::vector{context_targets().front()});

TEST_P(PcaThreads, ChangeNoBit) {
  const Stacks stacks = random_stacks({float32, 2, 32, 100, 200});
  EXPECT_TRUE(run_pca(Context::cpu(1), stacks, {{0, 8}, true}) == run_pca(Context::cpu(5), stacks, {{0, 8}, true}));
}

TEST_P(PcaThreads, ShareLargeResultsThatGoPastTheCacheWhereverTheyBeginInALine) {
  using enum Arrangement;
  for (const ElementType type : {uint8, float32, float64}) {
    const Stacks stacks = random_stacks({type, 1, 5, 512, 513});
    const PcaResults expected = run_pca(Context::cpu(1), stacks, {{0, 5}, false, padded, padded});
    EXPECT_LE(pca_error(stacks, false, expected, 0), error_limit);
    for (const Arrangement output : {rows, off_alignment}) {
      EXPECT_TRUE(run_pca(Context::cpu(2), stacks, {{0, 5}, false, rows, output}) == expected);
    }
  }
}

TEST(PcaSettings, GiveTheBandAndTheShapeWithoutRunning) {
  const Band band = band_from_json("\xef\xbb\xbf{ \"end\": 30,\r\n \"begin\": 2 }");
  EXPECT_EQ(projection_shape({uint8, 8, 32, 320, 512}, band), (FrameShape{float32, 8, 28, 320, 512}));
  for (const auto& [text, words] : std::initializer_list<std::pair<const char*, const char*>>{
           {"", "not JSON"},
           {"[0, 30]", "a JSON array"},
           {R"({"begin": 0})", R"(no "end")"},
           {R"({"begin": 0, "end": 3, "step": 1})", R"(the key "step")"},
           {R"({"begin": 0, "end": 3, "end": 4})", R"(the key "end" twice)"},
           {R"({"begin": -1, "end": 3})", R"("begin" is -1)"},
           {R"({"begin": 0, "end": 3.5})", R"("end" is 3.5)"},
           {R"({"begin": "0", "end": 3})", R"("begin" is "0")"},
           {R"({"begin": 3, "end": 3})", "expected begin < end"}}) {
    EXPECT_TRUE(refuses([text = text] { band_from_json(text); }, words));
  }
}

}  // namespace
}  // namespace shoal::test
