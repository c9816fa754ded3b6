// shoal._core: hands DLPack arrays to the library. The Python package allocates the outputs and chooses the stream.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <bit>

#include "core/element.hpp"
#include "core/fail.hpp"
#include "shoal/shoal.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace shoal::detail {
namespace {

using Input = nb::ndarray<nb::ro>;
using Output = nb::ndarray<>;

/// A DLPack array as the core sees it.
class Argument {
 public:
  template <class NdArray>
  Argument(const NdArray& array, std::string_view name)
      : strides_(array.stride_ptr(), array.stride_ptr() + array.ndim()),
        data_(array.data()),
        type_(type_of(array.dtype(), name)),
        shape_(array.shape_ptr(), array.ndim()) {
    // CuPy divides a negative byte stride by the item size without its sign. Multiplying back wraps round to it.
    const auto item_size = static_cast<Index>(array.itemsize());
    for (Index& stride : strides_) {
      stride = static_cast<Index>(static_cast<std::uint64_t>(stride) * array.itemsize()) / item_size;
    }
  }

  [[nodiscard]] Array array() const { return {data_, type_, shape_, strides_}; }

 private:
  static ElementType type_of(nb::dlpack::dtype dtype, std::string_view name) {
    const std::array types{nb::dtype<float>(), nb::dtype<double>(), nb::dtype<std::complex<float>>(),
                           nb::dtype<std::complex<double>>(), nb::dtype<std::int32_t>()};
    const auto* const type = std::ranges::find(types, dtype);
    if (type == types.end()) {
      fail(ErrorCode::wrong_type, name, " has a type that Shoal does not compute in");
    }
    return static_cast<ElementType>(type - types.begin());
  }

  std::vector<Index> strides_;
  const void* data_;
  ElementType type_;
  std::span<const Index> shape_;
};

void run_eigh(const Context& context, const Input& a, const Output& values, const std::optional<Output>& vectors,
              const Output& status, bool upper, std::pair<Index, Index> subset, std::string_view route) {
  const Argument a_argument(a, "a");
  const Argument values_argument(values, "eigenvalues");
  const auto vectors_argument = vectors ? std::make_optional<Argument>(*vectors, "eigenvectors") : std::nullopt;
  const Argument status_argument(status, "status");
  const EighArguments arguments{a_argument.array(), values_argument.array(),
                                vectors_argument ? std::optional(vectors_argument->array()) : std::nullopt,
                                status_argument.array()};
  const nb::gil_scoped_release unlocked;
  eigh(context, arguments, {upper ? Triangle::upper : Triangle::lower, Subset{subset.first, subset.second}, route});
}

std::string_view eigh_route(const Context& context, ElementType type, Index batch, Index n, bool vectors) {
  return AnyEighPlan(context, type, batch, n, vectors ? EighJob::values_and_vectors : EighJob::values, {}).route();
}

/// Frameworks give a stream as an integer.
Context cuda_context(std::uintptr_t stream, int device) {
  return Context::cuda(std::bit_cast<CUstream_st*>(stream), device);
}

PyObject* exception_for(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid_argument:
      return PyExc_ValueError;
    case ErrorCode::wrong_type:
      return PyExc_TypeError;
    case ErrorCode::out_of_memory:
      return PyExc_MemoryError;
    default:
      return PyExc_RuntimeError;
  }
}

void define(nb::module_& module) {
  nb::register_exception_translator([](const std::exception_ptr& exception, void*) {
    try {
      std::rethrow_exception(exception);
    } catch (const Error& error) {
      PyErr_SetString(exception_for(error.code()), error.what());
    }
  });

  nb::enum_<ElementType> types(module, "ElementType");
  for (const auto type :
       {ElementType::float32, ElementType::float64, ElementType::complex64, ElementType::complex128}) {
    types.value(std::string(name_of(type)).c_str(), type);
  }

  nb::class_<Context>(module, "Context")
      .def_static("cpu", [] { return Context::cpu(); })
      .def_static("cuda", cuda_context)
      .def_static("cuda_offload", [](int device) { return Context::cuda_offload(device); })
      .def("synchronize", &Context::synchronize, nb::call_guard<nb::gil_scoped_release>());

  nb::class_<GpuInfo>(module, "GpuInfo")
      .def_ro("name", &GpuInfo::name)
      .def_ro("compute_capability", &GpuInfo::compute_capability)
      .def_ro("memory_bytes", &GpuInfo::memory_bytes);
  nb::class_<SystemInfo>(module, "SystemInfo")
      .def_ro("instruction_set", &SystemInfo::instruction_set)
      .def_ro("threads", &SystemInfo::threads)
      .def_ro("lapack", &SystemInfo::lapack)
      .def_ro("gpus", &SystemInfo::gpus)
      .def_ro("cuda", &SystemInfo::cuda);

  module.def("version", version);
  module.def("system_info", system_info, "The instruction set, threads, LAPACK and GPUs that Shoal finds here.");
  module.def("eigh", run_eigh, "context"_a, "a"_a.noconvert(), "values"_a.noconvert(), "vectors"_a.noconvert().none(),
             "status"_a.noconvert(), "upper"_a, "subset"_a, "route"_a);
  module.def("eigh_route", eigh_route);
}

}  // namespace
}  // namespace shoal::detail

NB_MODULE(_core, module) { shoal::detail::define(module); }  // NOLINT
