// Frames, their principal components, and Gram accumulators.
#include "common.hpp"
#include "shoal/gram_accumulator.hpp"

using namespace shoal;
using namespace shoal::detail;
using namespace shoal::detail::c;

struct shoal_pca_plan {  // NOLINT(readability-identifier-naming)
  PcaPlan plan;
};

struct shoal_accumulator {  // NOLINT(readability-identifier-naming)
  GramAccumulator sums;
};

namespace {

/// Calls `operation(launch)`, and turns what it throws into a code.
template <class F>
shoal_error run_on_frames(const shoal_context* given, F operation) noexcept {
  return guarded([&] {
    const shoal_context& context = required(given, "context");
    operation(context.pca_plan ? PcaLaunch(*context.pca_plan, context.workspace) : PcaLaunch(context.context));
  });
}

FrameShape shape_of(const shoal_frame_shape& shape, std::string_view name) {
  return {element_type_of(shape.type, name), shape.batch, shape.depth, shape.height, shape.width};
}

/// Null frames are absent.
OutputFrames view_of(const shoal_frames* frames, std::string_view name) {
  if (frames == nullptr) {
    return {};
  }
  const shoal_frame_shape& shape = frames->shape;
  shoal_view image = shoal_row_major(frames->data, shape.type, 1, 0, 0);
  image.rows = shape.height;
  image.cols = shape.width;
  image.row_stride = frames->row_stride;
  image.col_stride = frames->col_stride;
  return OutputFrames(stack_frames(c::view_of(&image, name).operand(), {shape.batch, frames->batch_stride},
                                   {shape.depth, frames->frame_stride}));
}

PcaOptions options_of(const shoal_pca_options* given) { return {given != nullptr && given->center != 0}; }

}  // namespace

shoal_frames shoal_dense_frames(const void* data, shoal_frame_shape shape) {
  const int64_t pixels = shape.height * shape.width;
  return {data, shape, shape.depth * pixels, pixels, shape.width, 1};
}

shoal_error shoal_band_from_json(const char* text, shoal_band* band) {
  return guarded([&] {
    const auto [begin, end] = band_from_json(&required(text, "text"));
    required(band, "band") = {begin, end};
  });
}

shoal_error shoal_projection_shape(const shoal_frame_shape* frames, shoal_band band, shoal_frame_shape* projection) {
  return guarded([&] {
    const FrameShape shape = projection_shape(shape_of(required(frames, "frames"), "frames"), {band.begin, band.end});
    required(projection, "projection") = {static_cast<shoal_type>(shape.type), shape.batch, shape.depth, shape.height,
                                          shape.width};
  });
}

shoal_error shoal_pca_plan_create(const shoal_context* context, const shoal_frame_shape* frames,
                                  shoal_pca_plan** plan) {
  return create(plan, "plan", [&] {
    return shoal_pca_plan{
        PcaPlan(required(context, "context").context, shape_of(required(frames, "frames"), "frames"))};
  });
}

shoal_error shoal_pca_plan_on(const shoal_pca_plan* plan, void* stream, shoal_pca_plan** other) {
  return create(other, "other",
                [&] { return shoal_pca_plan{required(plan, "plan").plan.on(static_cast<CUstream_st*>(stream))}; });
}

size_t shoal_pca_plan_workspace_bytes(const shoal_pca_plan* plan) {
  return plan != nullptr ? plan->plan.workspace_bytes() : 0;
}

int shoal_pca_plan_capturable(const shoal_pca_plan* plan) { return plan != nullptr && plan->plan.capturable() ? 1 : 0; }

void shoal_pca_plan_destroy(shoal_pca_plan* plan) { delete plan; }

shoal_error shoal_context_planned_pca(const shoal_pca_plan* plan, void* workspace, size_t workspace_bytes,
                                      shoal_context** context) {
  return create(context, "context", [&] {
    const PcaPlan& given = required(plan, "plan").plan;
    return shoal_context{given.context(), std::nullopt, workspace_of(workspace, workspace_bytes), given};
  });
}

shoal_error shoal_pca(const shoal_context* context, const shoal_frames* frames, shoal_band band,
                      const shoal_frames* projection, const shoal_view* values, const shoal_view* vectors,
                      const shoal_view* status, const shoal_pca_options* options) {
  return run_on_frames(context, [&](const PcaLaunch& launch) {
    pca(launch, view_of(frames, "frames"), {band.begin, band.end}, view_of(projection, "projection"),
        view_of(values, "values"), view_of(vectors, "vectors"), view_of(status, "status"), options_of(options));
  });
}

shoal_error shoal_pca_filter(const shoal_context* context, const shoal_frames* frames, shoal_band band,
                             const shoal_frames* filtered, const shoal_view* values, const shoal_view* status,
                             const shoal_pca_options* options) {
  return run_on_frames(context, [&](const PcaLaunch& launch) {
    pca_filter(launch, view_of(frames, "frames"), {band.begin, band.end}, view_of(filtered, "filtered"),
               view_of(values, "values"), view_of(status, "status"), options_of(options));
  });
}

shoal_error shoal_gram(const shoal_context* context, const shoal_frames* frames, const shoal_view* matrices,
                       const shoal_view* means) {
  return run_on_frames(context, [&](const PcaLaunch& launch) {
    gram(launch, view_of(frames, "frames"), view_of(matrices, "matrices"), view_of(means, "means"));
  });
}

shoal_error shoal_project_frames(const shoal_context* context, const shoal_frames* frames, const shoal_view* vectors,
                                 const shoal_frames* projection, const shoal_view* means) {
  return run_on_frames(context, [&](const PcaLaunch& launch) {
    project_frames(launch, view_of(frames, "frames"), view_of(vectors, "vectors"), view_of(projection, "projection"),
                   view_of(means, "means"));
  });
}

shoal_error shoal_filter_frames(const shoal_context* context, const shoal_frames* frames, const shoal_view* vectors,
                                const shoal_frames* filtered, const shoal_view* means) {
  return run_on_frames(context, [&](const PcaLaunch& launch) {
    filter_frames(launch, view_of(frames, "frames"), view_of(vectors, "vectors"), view_of(filtered, "filtered"),
                  view_of(means, "means"));
  });
}

shoal_error shoal_accumulator_create(shoal_type type, int64_t depth, const shoal_pca_options* options,
                                     shoal_accumulator** accumulator) {
  return create(accumulator, "accumulator", [&] {
    return shoal_accumulator{GramAccumulator(element_type_of(type, "the accumulator"), depth, options_of(options))};
  });
}

shoal_error shoal_accumulator_add(shoal_accumulator* accumulator, const shoal_context* context,
                                  const shoal_frames* tiles) {
  return guarded([&] {
    required(accumulator, "accumulator")
        .sums.add(required(context, "context").context, view_of(&required(tiles, "tiles"), "tiles"));
  });
}

shoal_error shoal_accumulator_merge(shoal_accumulator* accumulator, const shoal_accumulator* other) {
  return guarded([&] { required(accumulator, "accumulator").sums.merge(required(other, "other").sums); });
}

shoal_error shoal_accumulator_merge_sums(shoal_accumulator* accumulator, int64_t pixels, const shoal_view* matrix,
                                         const shoal_view* means) {
  return guarded([&] {
    required(accumulator, "accumulator").sums.merge(pixels, view_of(matrix, "matrix"), view_of(means, "means"));
  });
}

shoal_error shoal_accumulator_sums(const shoal_accumulator* accumulator, int64_t* pixels, const shoal_view* matrix,
                                   const shoal_view* means) {
  return guarded([&] {
    const GramAccumulator& sums = required(accumulator, "accumulator").sums;
    sums.copy_to(view_of(matrix, "matrix"), view_of(means, "means"));
    if (pixels != nullptr) {
      *pixels = sums.pixels();
    }
  });
}

void shoal_accumulator_destroy(shoal_accumulator* accumulator) { delete accumulator; }
