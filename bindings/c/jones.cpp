// Jones chains and predictions.
#include "shoal/jones.hpp"

#include <algorithm>

#include "common.hpp"
#include "shoal/predict.hpp"

using namespace shoal;
using namespace shoal::detail;
using namespace shoal::detail::c;

struct shoal_jones_plan {  // NOLINT(readability-identifier-naming)
  JonesPlan plan;
  std::size_t term_count;
};

struct shoal_predict_plan {  // NOLINT(readability-identifier-naming)
  PredictPlan plan;
};

namespace {

static_assert(SHOAL_MAX_RANK == Tensor::max_rank);

/// A null tensor is absent.
OutputTensor tensor_of(const shoal_tensor* given, std::string_view name) {
  if (given == nullptr) {
    return {};
  }
  require(0 <= given->rank && given->rank <= SHOAL_MAX_RANK, name, " has rank ", given->rank, ", expected 0 to ",
          SHOAL_MAX_RANK);
  return OutputTensor(Tensor(given->data, element_type_of(given->type, name),
                             {given->shape, given->shape + given->rank},
                             {given->strides, given->strides + given->rank}));
}

std::vector<JonesTerm> terms_of(const shoal_jones_term* given, int64_t count) {
  std::vector<JonesTerm> terms;
  for (int64_t k = 0; k < count; ++k) {
    const shoal_jones_term& term = (&required(given, "terms"))[k];
    const std::string name = "term " + std::to_string(k);
    terms.push_back({tensor_of(&term.values, name), &required(term.schema, "the schema of " + name), term.adjoint != 0,
                     term.inverse != 0});
  }
  return terms;
}

JonesOptions options_of(const shoal_jones_options* given) {
  JonesOptions options;
  if (given != nullptr) {
    options.output_schema = given->output_schema != nullptr ? given->output_schema : options.output_schema;
    options.squeeze = given->squeeze != 0;
  }
  return options;
}

Baselines baselines_of(const shoal_baselines* baselines) {
  const shoal_baselines& given = required(baselines, "baselines");
  require(given.index_bytes == 4 || given.index_bytes == 8, "index_bytes is ", given.index_bytes, ", expected 4 or 8");
  const auto indices = [&](const void* data) {
    return given.index_bytes == 4 ? RowIndices(static_cast<const int32_t*>(data))
                                  : RowIndices(static_cast<const int64_t*>(data));
  };
  return {given.rows, indices(given.time_index), indices(given.antenna1), indices(given.antenna2)};
}

PredictTerms terms_of(const shoal_predict_terms* terms) {
  const shoal_predict_terms& t = required(terms, "terms");
  return {tensor_of(t.dde1_jones, "dde1_jones"), tensor_of(t.source_coh, "source_coh"),
          tensor_of(t.dde2_jones, "dde2_jones"), tensor_of(t.die1_jones, "die1_jones"),
          tensor_of(t.base_vis, "base_vis"),     tensor_of(t.die2_jones, "die2_jones"),
          tensor_of(t.flags, "flags"),           tensor_of(t.observed, "observed"),
          tensor_of(t.weights, "weights")};
}

}  // namespace

shoal_tensor shoal_dense_tensor(const void* data, shoal_type type, int32_t rank, const int64_t* shape) {
  shoal_tensor tensor{data, type, rank, {}, {}};
  uint64_t count = 1;
  for (int32_t axis = rank <= SHOAL_MAX_RANK ? rank : 0; axis-- > 0; count *= static_cast<uint64_t>(shape[axis])) {
    tensor.shape[axis] = shape[axis];
    tensor.strides[axis] = static_cast<int64_t>(count);
  }
  return tensor;
}

shoal_error shoal_jones_shape(const shoal_jones_term* terms, int64_t count, const shoal_jones_options* options,
                              int32_t* rank, int64_t* shape) {
  return guarded([&] {
    const std::vector<JonesAxis> axes = jones_shape(terms_of(terms, count), options_of(options));
    required(rank, "rank") = static_cast<int32_t>(axes.size());
    std::ranges::transform(axes, &required(shape, "shape"), &JonesAxis::size);
  });
}

shoal_error shoal_jones_multiply(const shoal_context* context, const shoal_jones_term* terms, int64_t count,
                                 const shoal_tensor* product, const shoal_jones_options* options) {
  return guarded([&] {
    jones_multiply(required(context, "context").context, terms_of(terms, count), tensor_of(product, "product"),
                   options_of(options));
  });
}

shoal_error shoal_jones_plan_create(const shoal_context* context, const shoal_jones_term* terms, int64_t count,
                                    const shoal_tensor* product, const shoal_jones_options* options,
                                    shoal_jones_plan** plan) {
  return create(plan, "plan", [&] {
    return shoal_jones_plan{{required(context, "context").context, terms_of(terms, count),
                             tensor_of(product, "product"), options_of(options)},
                            static_cast<std::size_t>(count)};
  });
}

shoal_error shoal_jones_plan_run(const shoal_jones_plan* plan, const void* const* terms, void* product) {
  return guarded([&] { required(plan, "plan").plan.run({&required(terms, "terms"), plan->term_count}, product); });
}

void shoal_jones_plan_destroy(shoal_jones_plan* plan) { delete plan; }

shoal_error shoal_predict_vis(const shoal_context* context, const shoal_baselines* baselines,
                              const shoal_predict_terms* terms, const shoal_tensor* vis, double* chi_squared) {
  return guarded([&] {
    predict_vis(required(context, "context").context, baselines_of(baselines), terms_of(terms), tensor_of(vis, "vis"),
                chi_squared);
  });
}

shoal_error shoal_predict_plan_create(const shoal_context* context, const shoal_baselines* baselines,
                                      const shoal_predict_terms* terms, shoal_predict_plan** plan) {
  return create(plan, "plan", [&] {
    return shoal_predict_plan{{required(context, "context").context, baselines_of(baselines), terms_of(terms)}};
  });
}

shoal_error shoal_predict_plan_run(const shoal_predict_plan* plan, const shoal_predict_terms* terms,
                                   const shoal_tensor* vis, double* chi_squared) {
  return guarded([&] { required(plan, "plan").plan.run(terms_of(terms), tensor_of(vis, "vis"), chi_squared); });
}

void shoal_predict_plan_destroy(shoal_predict_plan* plan) { delete plan; }
