#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>

#include "array_view.hpp"
#include "parts.hpp"
#include "shoal/gram_accumulator.hpp"

namespace nb = nanobind;

namespace shoal::detail {
namespace {

using Array = const ArrayView&;
using OptionalArray = std::optional<const ArrayView*>;

Output given(OptionalArray view) { return absent_or(view.value_or(nullptr)); }

/// Holds what a PcaLaunch refers to.
class PcaLauncher {
 public:
  explicit PcaLauncher(const Context& context) : context_(context) {}

  /// The plan goes to the stream of `context`.
  PcaLauncher(const Context& context, const PcaPlan& plan, NdArray workspace)
      : context_(context),
        plan_(plan.context().kind() == Context::Kind::cuda ? plan.on(context.stream()) : plan),
        workspace_(std::move(workspace)) {}

  operator PcaLaunch() const {
    auto* const memory = static_cast<std::byte*>(const_cast<void*>(workspace_.data()));
    return plan_ ? PcaLaunch(*plan_, {memory, workspace_.size()}) : PcaLaunch(context_);
  }

 private:
  Context context_;
  std::optional<PcaPlan> plan_;
  NdArray workspace_;
};

void define_functions(nb::module_& module) {
  using L = const PcaLauncher&;
  module.def(
      "pca",
      [](L launch, Array frames, Index begin, Index end, bool center, OptionalArray projection, Array values,
         Array vectors, Array status) {
        pca(launch, frames.frames(), {begin, end}, projection ? (*projection)->frames() : OutputFrames{},
            values.output(), vectors.output(), status.output(), {center});
      },
      Release());
  module.def(
      "pca_filter",
      [](L launch, Array frames, Index begin, Index end, bool center, Array filtered, Array status) {
        pca_filter(launch, frames.frames(), {begin, end}, filtered.frames(), {}, status.output(), {center});
      },
      Release());
  module.def(
      "project_frames",
      [](L launch, Array frames, Array vectors, OptionalArray means, Array output, bool rebuild) {
        (rebuild ? filter_frames : project_frames)(launch, frames.frames(), vectors.output(), output.frames(),
                                                   given(means));
      },
      Release());
  module.def("band_from_json", [](std::string_view text) {
    const Band band = band_from_json(text);
    return std::pair(band.begin, band.end);
  });
}

}  // namespace

void define_frames(nb::module_& module) {
  nb::class_<FrameShape>(module, "FrameShape").def(nb::init<ElementType, Index, Index, Index, Index>());
  nb::class_<PcaPlan>(module, "PcaPlan")
      .def(nb::init<Context, FrameShape>())
      .def_prop_ro("workspace_bytes", &PcaPlan::workspace_bytes)
      .def_prop_ro("capturable", &PcaPlan::capturable);
  nb::class_<PcaLauncher>(module, "PcaLaunch").def(nb::init<Context>()).def(nb::init<Context, PcaPlan, NdArray>());
  nb::class_<GramAccumulator>(module, "GramAccumulator")
      .def("__init__", [](GramAccumulator* sums, ElementType type, Index depth,
                          bool center) { new (sums) GramAccumulator(type, depth, {center}); })
      .def(
          "add", [](GramAccumulator& sums, const Context& context, Array tiles) { sums.add(context, tiles.frames()); },
          Release())
      .def("merge", [](GramAccumulator& sums, Index pixels, Array matrix,
                       Array means) { sums.merge(pixels, matrix.output(), means.output()); })
      .def("copy_to", [](const GramAccumulator& sums, Array matrix,
                         Array means) { sums.copy_to(matrix.output(), means.output()); })
      .def_prop_ro("pixels", &GramAccumulator::pixels);
  define_functions(module);
}

}  // namespace shoal::detail
