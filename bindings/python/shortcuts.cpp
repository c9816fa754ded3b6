// Whole calls on plain NumPy arrays, for which the package's general steps would take far longer than the arithmetic.
//
// A shortcut returns None for whatever is not the usual case: other arguments, misuse, or a matrix that fails. The
// general steps then do the call again, so they alone decide on errors.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <vector>

#include "core/element.hpp"
#include "numpy_array.hpp"
#include "parts.hpp"
#include "shoal/shoal.hpp"

namespace nb = nanobind;

namespace shoal::detail {
namespace {

using Extents = NumpyArray::Extents;

/// A matrix that fails is solved twice, so this is as much as takes about as long as the general steps do.
constexpr Index most_elements = 1 << 14;

ElementType promoted(ElementType a, ElementType b) {
  const ElementType real = real_type(a) == real_type(b) ? real_type(a) : ElementType::float64;
  return is_complex(a) || is_complex(b) ? complex_type(real) : real;
}

/// Whether `work(context)` was not refused.
template <class Work>
bool ran(Work work) {
  try {
    const nb::gil_scoped_release release;
    work(Context::cpu());
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// A call's matrices, of a type that Shoal computes in.
struct Stack {
  NumpyArray& array;
  Extents batch;
  Extents item;

  [[nodiscard]] ElementType type() const { return array.type(); }
  [[nodiscard]] Extents side() const { return item.first(1); }
  [[nodiscard]] Output view() const { return array.view(2, batch); }

  /// Whether `work(context, status)` solved every matrix.
  template <class Work>
  [[nodiscard]] bool solves(Work work) const {
    const Index count = array.size() / (item[0] * item[1]);
    Status single{};
    std::vector<Status> several(count > 1 ? count : 0);
    const std::span status = count > 1 ? std::span(several) : std::span(&single, 1);
    return ran([&](const Context& cpu) { work(cpu, statuses(status.data(), count)); }) &&
           std::ranges::count(status, Status::ok) == count;
  }

  /// The result of `operation(context, a, result, status)`.
  template <class Operation>
  [[nodiscard]] nb::object one(Extents shape, ElementType result_type, Operation operation) const {
    const NumpyArray x(batch, shape, result_type);
    const bool solved = solves([&](const Context& cpu, const Output& status) {
      operation(cpu, view(), x.view(static_cast<int>(shape.size()), batch), status);
    });
    return solved ? x.result() : nb::none();
  }

  /// The two results of `operation(context, a, first, second, status)`.
  template <class Operation>
  [[nodiscard]] nb::object two(Extents shape, ElementType first_type, Extents second_shape, ElementType second_type,
                               Operation operation) const {
    const NumpyArray x(batch, shape, first_type);
    const NumpyArray y(batch, second_shape, second_type);
    const bool solved = solves([&](const Context& cpu, const Output& status) {
      operation(cpu, view(), x.view(static_cast<int>(shape.size()), batch),
                y.view(static_cast<int>(second_shape.size()), batch), status);
    });
    return solved ? nb::object(nb::make_tuple(x.result(), y.result())) : nb::none();
  }
};

bool is_small_stack(const NumpyArray& a) {
  return a.readable() && a.shape().size() >= 2 && a.size() > 0 && a.size() <= most_elements;
}

Stack stack_of(NumpyArray& a, ElementType type) {
  a.convert(type);
  return {a, a.shape().first(a.shape().size() - 2), a.shape().last(2)};
}

/// From "L" or "U" as `UPLO`, by position or by name, or from a boolean as `upper`.
std::optional<Triangle> triangle_in(const nb::tuple& args, const nb::dict& kwargs, const char* option) {
  if (args.size() + kwargs.size() == 1) {
    return Triangle::lower;
  }
  if (option == nullptr || args.size() + kwargs.size() > 2) {
    return {};
  }
  const nb::handle named = PyDict_GetItemString(kwargs.ptr(), option);
  if (option == std::string_view("upper")) {
    const bool given = named.is_valid() && PyBool_Check(named.ptr());
    return given ? std::optional(named.is(Py_True) ? Triangle::upper : Triangle::lower) : std::nullopt;
  }
  const nb::handle letter = args.size() == 2 ? nb::handle(args[1]) : named;
  const auto is = [&](const char* text) {
    return letter.is_valid() && PyUnicode_Check(letter.ptr()) &&
           PyUnicode_CompareWithASCIIString(letter.ptr(), text) == 0;
  };
  return is("U") ? Triangle::upper : is("L") ? std::optional(Triangle::lower) : std::nullopt;
}

/// `body(a, triangle)` as a function of the positional and the named arguments.
template <class Body>
auto of_matrices(const char* option, Body body) {
  return [=](const nb::tuple& args, const nb::dict& kwargs) -> nb::object {
    if (args.empty()) {
      return nb::none();
    }
    NumpyArray a(args[0]);
    const auto triangle = is_small_stack(a) ? triangle_in(args, kwargs, option) : std::nullopt;
    return triangle ? body(stack_of(a, a.type()), *triangle) : nb::none();
  };
}

/// Of `solve` or `matmul`: `b` has the batch of `a` or none, and the result has a row for each row of `a`.
template <class Operation>
auto of_matrices_and_columns(Operation operation) {
  return [=](const nb::tuple& args, const nb::dict& kwargs) -> nb::object {
    if (args.size() != 2 || !kwargs.empty()) {
      return nb::none();
    }
    NumpyArray given(args[0]);
    NumpyArray b(args[1]);
    if (!is_small_stack(given) || !b.readable() || b.shape().empty() || b.size() > most_elements) {
      return nb::none();
    }
    const Stack a = stack_of(given, promoted(given.type(), b.type()));
    b.convert(a.type());
    const std::size_t rank = std::min<std::size_t>(b.shape().size(), 2);
    const Extents batch = b.shape().first(b.shape().size() - rank);
    if (b.shape()[batch.size()] != a.item[1] || !(batch.empty() || std::ranges::equal(batch, a.batch))) {
      return nb::none();
    }
    const std::array shape{a.item[0], b.shape().back()};
    return a.one(Extents(shape).first(rank), a.type(),
                 [&](const Context& cpu, const Input& matrices, const Output& x, const Output& status) {
                   operation(cpu, matrices, b.view(static_cast<int>(rank), a.batch), x, status);
                 });
  };
}

/// Of terms that all have one complex type, at any size.
nb::object multiply_chain(const nb::sequence& given, const std::vector<std::string>& schemas,
                          const std::vector<bool>& adjoint, const std::vector<bool>& inverse, std::string output_schema,
                          bool squeeze, nb::handle out) {
  std::vector<NumpyArray> arrays;
  std::vector<JonesTerm> terms;
  for (const nb::handle term : given) {
    const NumpyArray& array = arrays.emplace_back(term);
    if (!array.readable() || !is_complex(array.type()) || array.type() != arrays.front().type()) {
      return nb::none();
    }
    const std::size_t k = terms.size();
    terms.push_back({array.tensor(), schemas.at(k), adjoint.at(k), inverse.at(k)});
  }
  const JonesOptions options{std::move(output_schema), squeeze};
  if (out.is_none()) {
    std::vector<Py_ssize_t> shape;
    std::ranges::transform(jones_shape(terms, options), std::back_inserter(shape), &JonesAxis::size);
    arrays.emplace_back(shape, Extents(), arrays.front().type());
  } else {
    arrays.emplace_back(out);
  }
  const NumpyArray& product = arrays.back();
  const bool done = product.writable_as(arrays.front().type()) &&
                    ran([&](const Context& cpu) { jones_multiply(cpu, terms, product.tensor(), options); });
  return done ? product.result() : nb::none();
}

}  // namespace

void define_shortcuts(nb::module_& module) {
  NumpyArray::prepare();
  module.def("jones_shortcut", multiply_chain, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg().none());
  nb::dict shortcuts;
  const auto define = [&](const char* name, auto shortcut) { shortcuts[name] = nb::cpp_function(shortcut); };
  define("eigh", of_matrices("UPLO", [](const Stack& a, Triangle triangle) {
           return a.two(a.side(), real_type(a.type()), a.item, a.type(),
                        [&](const auto&... views) { eigh(views..., {.triangle = triangle}); });
         }));
  define("eigvalsh", of_matrices("UPLO", [](const Stack& a, Triangle triangle) {
           return a.one(a.side(), real_type(a.type()),
                        [&](const auto&... views) { eigvalsh(views..., {.triangle = triangle}); });
         }));
  define("cholesky", of_matrices("upper", [](const Stack& a, Triangle triangle) {
           return a.one(a.item, a.type(), [&](const auto&... views) { cholesky(views..., {triangle, true}); });
         }));
  define("eig", of_matrices(nullptr, [](const Stack& a, Triangle) {
           const ElementType type = complex_type(a.type());
           return a.two(a.side(), type, a.item, type, [](const auto&... views) { eig(views...); });
         }));
  define("eigvals", of_matrices(nullptr, [](const Stack& a, Triangle) {
           return a.one(a.side(), complex_type(a.type()), [](const auto&... views) { eigvals(views...); });
         }));
  define("inv", of_matrices(nullptr, [](const Stack& a, Triangle) { return a.one(a.item, a.type(), inv); }));
  define("det", of_matrices(nullptr, [](const Stack& a, Triangle) { return a.one({}, a.type(), det); }));
  define("slogdet", of_matrices(nullptr, [](const Stack& a, Triangle) {
           return a.two({}, a.type(), {}, real_type(a.type()), slogdet);
         }));
  define("solve", of_matrices_and_columns([](const auto&... views) { solve(views...); }));
  define("matmul", of_matrices_and_columns([](const Context& cpu, const Input& a, const Input& b, const Output& c,
                                              const Output& /*status*/) { matmul(cpu, a, b, c); }));
  module.attr("shortcuts") = shortcuts;
}

}  // namespace shoal::detail
