// The operations of shoal/jones.hpp: names are matched, and the chain becomes one ChainCall or several.
#include "shoal/jones.hpp"

#include <numeric>

#include "core/backend.hpp"
#include "core/jones_call.hpp"
#include "core/schema.hpp"
#include "core/tensor_checks.hpp"

namespace shoal {
namespace detail {

struct JonesState {
  struct Argument {
    std::string name;
    Tensor layout;
    ChainCall::Term array;
  };

  Context context;
  std::vector<Argument> terms = {};
  Argument product = {};
  std::vector<Index> extents = {};  ///< The fastest first.
};

namespace {

constexpr std::string_view corr = "corr";

std::string name_of_term(std::size_t number) { return "term " + std::to_string(number); }

/// The output's axes, and where those of each term are among them.
struct Matching {
  Matching(std::span<const JonesTerm> terms, const JonesOptions& options)
      : names(parse_schema("the output", options.output_schema)),
        sizes(names.size(), 1),
        first_users(names.size(), -1) {
    require(!names.empty() && names.back() == corr, "the output has the schema \"", options.output_schema,
            "\", expected \"corr\" as its last axis");
    require(!terms.empty(), "there are no terms, expected at least one");
    for (const JonesTerm& term : terms) {
      add(term, options);
    }
    sizes.back() = 4;
    for (std::size_t axis = 0; axis < names.size(); ++axis) {
      if (!options.squeeze || first_users[axis] >= 0 || names[axis] == corr) {
        kept.push_back(axis);
      }
    }
  }

  void add(const JonesTerm& term, const JonesOptions& options) {
    const std::string name = name_of_term(places.size());
    const std::vector<std::string> own = parse_schema(name, term.schema);
    const std::vector<Index>& shape = term.values.shape;
    require_sound(name, term.values);
    require(own.size() == shape.size(), name, " has shape ", Extents{shape}, ", expected the ", own.size(),
            " axes of its schema \"", term.schema, '"');
    std::vector<std::size_t> own_places;
    for (std::size_t k = 0; k < own.size(); ++k) {
      const auto axis = own_places.emplace_back(std::ranges::find(names, own[k]) - names.begin());
      require(axis < names.size(), name, " has the axis \"", own[k], "\", which is not in the output's schema \"",
              options.output_schema, '"');
      if (own[k] == corr) {
        require(shape[k] == 4 || shape[k] == 2 || shape[k] == 1, name, " has size ", shape[k],
                " along \"corr\", expected 4, 2 or 1");
      } else if (first_users[axis] < 0) {
        first_users[axis] = std::ssize(places);
        sizes[axis] = shape[k];
      } else {
        require(shape[k] == sizes[axis], name, " has size ", shape[k], " along \"", own[k], "\", expected the ",
                sizes[axis], " of term ", first_users[axis]);
      }
    }
    places.push_back(std::move(own_places));
  }

  std::vector<std::string> names;
  std::vector<Index> sizes;
  std::vector<Index> first_users;  ///< Terms; -1 for none.
  std::vector<std::vector<std::size_t>> places;
  std::vector<std::size_t> kept;
};

/// With its steps along the output's axes.
JonesState::Argument argument_of(std::string name, const Tensor& tensor, std::span<const std::size_t> places,
                                 std::size_t corr_place) {
  ChainCall::Term array;
  array.type = tensor.type;
  array.count = 1;
  for (std::size_t k = 0; k < places.size(); ++k) {
    const Index step = tensor.shape[k] > 1 ? tensor.strides[k] * size_of(tensor.type) : 0;
    if (places[k] == corr_place) {
      array.count = static_cast<int>(tensor.shape[k]);
      array.col_step = step;
      array.row_step = 2 * step;
    } else {
      array.steps[places[k]] = step;
    }
  }
  return {std::move(name), tensor, array};
}

/// Orders the axes as the product lies, and joins those that lie end to end in every array.
void order_axes(JonesState& state, std::span<const Index> sizes) {
  std::vector<ChainCall::Term*> arrays{&state.product.array};
  for (JonesState::Argument& term : state.terms) {
    arrays.push_back(&term.array);
  }
  std::vector<std::size_t> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t axis) { return sizes[axis] == 1; });
  std::ranges::stable_sort(order, {}, [&](std::size_t axis) { return std::abs(arrays[0]->steps[axis]); });
  std::vector<std::size_t> heads;  // Of the joined axes.
  for (const std::size_t axis : order) {
    const auto continues = [&](const ChainCall::Term* x) {
      return x->steps[axis] == x->steps[heads.back()] * state.extents.back();
    };
    if (!heads.empty() && std::ranges::all_of(arrays, continues)) {
      state.extents.back() *= sizes[axis];
    } else {
      heads.push_back(axis);
      state.extents.push_back(sizes[axis]);
    }
  }
  for (ChainCall::Term* x : arrays) {
    const ChainCall::Term given = *x;
    for (std::size_t k = 0; k < ChainCall::most_axes; ++k) {
      x->steps[k] = k < heads.size() ? given.steps[heads[k]] : 0;
    }
  }
  state.extents.resize(std::max<std::size_t>(heads.size(), 1), 1);
}

JonesState make_state(const Context& context, std::span<const JonesTerm> terms, const Tensor& product,
                      const JonesOptions& options) {
  const Matching matching(terms, options);
  const std::size_t corr_place = matching.names.size() - 1;
  JonesState state{context};
  require_complex(name_of_term(0), terms[0].values.type);
  for (std::size_t k = 0; k < terms.size(); ++k) {
    require_type(name_of_term(k), terms[k].values, terms[0].values.type);
    ChainCall::Term& term =
        state.terms.emplace_back(argument_of(name_of_term(k), terms[k].values, matching.places[k], corr_place)).array;
    term.adjoint = terms[k].adjoint;
    term.inverse = terms[k].inverse;
  }
  constexpr const char* name = "the output";
  require_sound(name, product);
  require_type(name, product, terms[0].values.type);
  std::vector<Index> shape;
  std::ranges::transform(matching.kept, std::back_inserter(shape),
                         [&](std::size_t axis) { return matching.sizes[axis]; });
  require(product.shape == shape, name, " has shape ", Extents{product.shape}, ", expected ", Extents{shape});
  require_distinct(name, array_at(product, nullptr));
  state.product = argument_of(name, product, matching.kept, corr_place);
  order_axes(state, std::span(matching.sizes).first(corr_place));
  return state;
}

ChainCall::Term placed(const JonesState::Argument& argument, const void* data) {
  ChainCall::Term array = argument.array;
  array.address = reinterpret_cast<std::intptr_t>(data);
  array.classify();
  return array;
}

}  // namespace
}  // namespace detail

using namespace detail;

std::vector<JonesAxis> jones_shape(std::span<const JonesTerm> terms, const JonesOptions& options) {
  const Matching matching(terms, options);
  std::vector<JonesAxis> axes;
  std::ranges::transform(matching.kept, std::back_inserter(axes),
                         [&](std::size_t axis) { return JonesAxis{matching.names[axis], matching.sizes[axis]}; });
  return axes;
}

void jones_multiply(const Context& context, std::span<const JonesTerm> terms, const OutputTensor& product,
                    const JonesOptions& options) {
  std::vector<const void*> data;
  std::ranges::transform(terms, std::back_inserter(data), [](const JonesTerm& term) { return term.values.data; });
  JonesPlan(context, terms, product, options).run(data, const_cast<void*>(product.data));
}

JonesPlan::JonesPlan(const Context& context, std::span<const JonesTerm> terms, const OutputTensor& product,
                     const JonesOptions& options)
    : state_(std::make_shared<const JonesState>(make_state(context, terms, product, options))) {}

void JonesPlan::run(std::span<const void* const> terms, void* product) const {
  const JonesState& state = *state_;
  const Backend& backend = compute_backend(state.context);
  require(terms.size() == state.terms.size(), "there are ", terms.size(), " terms, expected the ", state.terms.size(),
          " of the plan");
  const Array output = array_at(state.product.layout, product);
  if (output.empty()) {
    return;
  }
  require_usable(state.context, state.product.name, output);
  const ChainCall::Term result = placed(state.product, product);
  for (std::size_t k = 0; k < terms.size(); ++k) {
    const Array input = array_at(state.terms[k].layout, terms[k]);
    require_usable(state.context, state.terms[k].name, input);
    if (k >= ChainCall::most_terms || !is_same_array(placed(state.terms[k], terms[k]), result)) {
      require_apart(state.product.name, output, state.terms[k].name, input);
    }
  }

  ChainCall call{.rank = static_cast<int>(state.extents.size()), .product = result, .terms = {}};
  std::ranges::copy(state.extents, call.extents);
  for (std::size_t k = 0; k < terms.size(); ++k) {
    call.terms[call.term_count++] = placed(state.terms[k], terms[k]);
    if (call.term_count == ChainCall::most_terms || k + 1 == terms.size()) {
      backend.multiply_chain(state.context, call);
      call.terms[0] = result;  // A longer chain goes on from the product so far.
      call.term_count = 1;
    }
  }
}

}  // namespace shoal
