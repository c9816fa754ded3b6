#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "array_view.hpp"
#include "core/fail.hpp"
#include "core/schema.hpp"
#include "parts.hpp"
#include "shoal/jones.hpp"
#include "shoal/predict.hpp"

namespace nb = nanobind;

namespace shoal::detail {
namespace {

using Indices = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Terms = std::vector<std::tuple<const TensorView*, std::string, bool, bool>>;
using PredictViews = std::array<std::optional<const TensorView*>, 9>;

std::vector<JonesTerm> terms_of(const Terms& given) {
  std::vector<JonesTerm> terms;
  for (const auto& [view, schema, adjoint, inverse] : given) {
    terms.push_back({view->tensor(), schema, adjoint, inverse});
  }
  return terms;
}

PredictTerms terms_of(const PredictViews& views) {
  return std::apply([](auto... view) { return PredictTerms{(view ? (*view)->tensor() : OutputTensor())...}; }, views);
}

}  // namespace

void define_jones(nb::module_& module) {
  nb::class_<TensorView>(module, "TensorView").def(nb::init<std::string_view, NdArray>());
  module.def("parse_schema", parse_schema);
  module.def("jones_shape",
             [](const std::vector<std::pair<Shape, std::string>>& given, std::string output_schema, bool squeeze) {
               std::vector<JonesTerm> terms;
               terms.reserve(given.size());
               for (const auto& [shape, schema] : given) {
                 terms.push_back({Tensor(nullptr, ElementType::complex64, shape), schema});
               }
               std::vector<std::pair<std::string, Index>> axes;
               for (const auto& [name, size] : jones_shape(terms, {std::move(output_schema), squeeze})) {
                 axes.emplace_back(name, size);
               }
               return axes;
             });
  module.def(
      "jones_multiply",
      [](const Context& context, const Terms& terms, const TensorView& product, std::string output_schema,
         bool squeeze) {
        jones_multiply(context, terms_of(terms), product.tensor(), {std::move(output_schema), squeeze});
      },
      Release());
  module.def("predict_shape",
             [](Index rows, const PredictViews& views) { return predict_shape(rows, terms_of(views)); });
  module.def(
      "predict_vis",
      [](const Context& context, const Indices& times, const Indices& first, const Indices& second,
         const PredictViews& views, const TensorView& vis, std::optional<const TensorView*> chi_squared) {
        require(first.size() == times.size() && second.size() == times.size(),
                "time_index, antenna1 and antenna2 have sizes ", times.size(), ", ", first.size(), " and ",
                second.size(), " along \"row\", expected one size");
        predict_vis(context, {static_cast<Index>(times.size()), times.data(), first.data(), second.data()},
                    terms_of(views), vis.tensor(),
                    chi_squared ? static_cast<double*>(const_cast<void*>((*chi_squared)->tensor().data)) : nullptr);
      },
      Release());
}

}  // namespace shoal::detail
