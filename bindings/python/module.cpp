// shoal._core: hands DLPack arrays to the library. The Python package allocates the outputs and chooses the stream.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "core/element.hpp"
#include "core/fail.hpp"
#include "shoal/shoal.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace shoal::detail {
namespace {

using Input = nb::ndarray<nb::ro>;
using Output = nb::ndarray<>;

template <class NdArray>
Array array_of(const NdArray& array, std::string_view name) {
  const std::array types{nb::dtype<float>(), nb::dtype<double>(), nb::dtype<std::complex<float>>(),
                         nb::dtype<std::complex<double>>(), nb::dtype<std::int32_t>()};
  const auto type = std::ranges::find(types, array.dtype());
  if (type == types.end()) {
    fail(ErrorCode::wrong_type, name, " has a type that Shoal does not compute in");
  }
  return {array.data(), static_cast<ElementType>(type - types.begin()), {array.shape_ptr(), array.ndim()}, {array.stride_ptr(), array.ndim()}};
}

void run_eigh(const Context& context, const Input& a, const Output& values, const std::optional<Output>& vectors,
              const Output& status, bool upper, std::pair<Index, Index> subset, std::string_view route) {
  const EighArguments arguments{array_of(a, "a"), array_of(values, "eigenvalues"),
                                vectors ? std::optional(array_of(*vectors, "eigenvectors")) : std::nullopt,
                                array_of(status, "status")};
  const nb::gil_scoped_release unlocked;
  eigh(context, arguments, {upper ? Triangle::upper : Triangle::lower, Subset{subset.first, subset.second}, route});
}

std::string_view eigh_route(const Context& context, ElementType type, Index batch, Index n, bool vectors) {
  return AnyEighPlan(context, type, batch, n, vectors ? EighJob::values_and_vectors : EighJob::values, {}).route();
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
  for (const auto type : {ElementType::float32, ElementType::float64, ElementType::complex64, ElementType::complex128}) {
    types.value(std::string(name_of(type)).c_str(), type);
  }

  nb::class_<Context>(module, "Context")
      .def_static("cpu", [] { return Context::cpu(); })
      // NOLINTNEXTLINE(performance-no-int-to-ptr): frameworks give a stream as an integer.
      .def_static("cuda", [](std::uintptr_t stream, int device) { return Context::cuda(reinterpret_cast<CUstream_st*>(stream), device); })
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
