// shoal._core: hands DLPack arrays to the library. The Python package allocates the outputs and chooses the stream.
#include <nanobind/nanobind.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <bit>

#include "array_view.hpp"
#include "core/backend.hpp"
#include "core/element.hpp"
#include "frames.hpp"
#include "jones.hpp"
#include "shoal/shoal.hpp"
#include "shortcuts.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace shoal::detail {
namespace {

using Number = std::complex<double>;

Triangle triangle_of(bool upper) { return upper ? Triangle::upper : Triangle::lower; }

Coefficient coefficient_of(const std::variant<const ArrayView*, Number>& given) {
  const auto* const view = std::get_if<const ArrayView*>(&given);
  return view != nullptr ? Coefficient(absent_or(*view)) : std::get<Number>(given);
}

/// Holds what a Launch refers to.
struct Launcher {
  Context context;
  std::string route;

  operator Launch() const { return {context, route}; }
};

void define_operations(nb::module_& module) {
  using L = const Launcher&;
  using V = const ArrayView&;
  const auto define = [&](const char* name, auto f, auto... arguments) {
    module.def(name, f, arguments..., nb::call_guard<nb::gil_scoped_release>());
  };
  define("eigh", [](L launch, V a, V values, V vectors, V status, bool upper, Index begin, Index end) {
    eigh(launch, a.output(), values.output(), vectors.output(), status.output(),
         {triangle_of(upper), Subset{begin, end}});
  });
  define("eigvalsh", [](L launch, V a, V values, V status, bool upper, Index begin, Index end) {
    eigvalsh(launch, a.output(), values.output(), status.output(), {triangle_of(upper), Subset{begin, end}});
  });
  define("generalized_eigh",
         [](L launch, V a, V b, V values, V vectors, V status, bool upper, Index begin, Index end, bool factored) {
           generalized_eigh(launch, a.output(), b.output(), values.output(), vectors.output(), status.output(),
                            {triangle_of(upper), Subset{begin, end}, factored});
         });
  define("generalized_eigvalsh",
         [](L launch, V a, V b, V values, V status, bool upper, Index begin, Index end, bool factored) {
           generalized_eigvalsh(launch, a.output(), b.output(), values.output(), status.output(),
                                {triangle_of(upper), Subset{begin, end}, factored});
         });
  define("eig", [](L launch, V a, V values, V vectors, V status, bool balance) {
    eig(launch, a.output(), values.output(), vectors.output(), status.output(), {balance});
  });
  define("eigvals", [](L launch, V a, V values, V status, bool balance, Imaginary imaginary) {
    eigvals(launch, a.output(), values.output(), status.output(), {balance, imaginary});
  });
  define("eigvals_split", [](L launch, V a, V real, V imaginary, V status, bool balance) {
    eigvals_split(launch, a.output(), real.output(), imaginary.output(), status.output(), {balance});
  });
  define("spectral_abscissa", [](L launch, V a, V abscissa, V status, bool balance) {
    spectral_abscissa(launch, a.output(), abscissa.output(), status.output(), {balance});
  });
  define("solve", [](L launch, V a, V b, V x, V status, std::variant<const ArrayView*, Number> scale,
                     std::variant<const ArrayView*, Number> shift) {
    solve(launch, a.output(), b.output(), x.output(), status.output(), {coefficient_of(scale), coefficient_of(shift)});
  });
  define("lu_factor", [](L launch, V a, V lu, V pivots, V status) {
    lu_factor(launch, a.output(), lu.output(), pivots.output(), status.output());
  });
  define("lu_solve", [](L launch, V lu, V pivots, V b, V x, V status) {
    lu_solve(launch, lu.output(), pivots.output(), b.output(), x.output(), status.output());
  });
  define("inv", [](L launch, V a, V inverse, V status) { inv(launch, a.output(), inverse.output(), status.output()); });
  define("det", [](L launch, V a, V determinant, V status) {
    det(launch, a.output(), determinant.output(), status.output());
  });
  define("slogdet", [](L launch, V a, V sign, V logarithm, V status) {
    slogdet(launch, a.output(), sign.output(), logarithm.output(), status.output());
  });
  define("cholesky", [](L launch, V a, V factor, V status, bool upper, bool zeros) {
    cholesky(launch, a.output(), factor.output(), status.output(), {triangle_of(upper), zeros});
  });
  define("cho_solve", [](L launch, V factor, V b, V x, V status, bool upper) {
    cho_solve(launch, factor.output(), b.output(), x.output(), status.output(), triangle_of(upper));
  });
  define("lauum", [](L launch, V a, V product, V status, bool upper, bool opposite, bool copy_other) {
    lauum(launch, a.output(), product.output(), status.output(), {triangle_of(upper), opposite, copy_other});
  });
  define("cho_inverse", [](L launch, V factor, V inverse, V status, bool upper) {
    cho_inverse(launch, factor.output(), inverse.output(), status.output(), triangle_of(upper));
  });
  define("solve_triangular", [](L launch, V a, V b, V x, V status, bool upper, Transform transform, bool unit,
                                std::optional<const ArrayView*> diagonal) {
    solve_triangular(launch, a.output(), triangle_of(upper), b.output(), x.output(), status.output(),
                     {transform, unit, absent_or(diagonal.value_or(nullptr))});
  });
  define("matmul",
         [](L launch, V a, V b, V c, Transform transform_a, Transform transform_b, Number alpha, Number beta) {
           matmul(launch, a.output(), b.output(), c.output(), {transform_a, transform_b, alpha, beta});
         });
  define("copy", [](L launch, V from, V to) { copy(launch, from.output(), to.output()); });
  define("route",
         [](const Context& context, int operation, ElementType type, Index batch, Index n, Index columns, Index inner) {
           return Plan(context, {static_cast<Operation>(operation), type, batch, n, columns, inner}).route();
         });
}

nb::ndarray<nb::numpy, std::uint8_t> pinned_bytes(const Context& context, std::size_t count) {
  using Memory = std::shared_ptr<void>;
  auto* const memory = new Memory(pinned_memory(context, std::max<std::size_t>(count, 1)));
  return {
      memory->get(), {count}, nb::capsule(memory, [](void* owned) noexcept { delete static_cast<Memory*>(owned); })};
}

/// Frameworks give a stream as an integer.
Context cuda_context(std::uintptr_t stream, int device) {
  return Context::cuda(std::bit_cast<CUstream_st*>(stream), device);
}

Context offload_context(int device, std::size_t memory_budget, OffloadTimes* times) {
  return Context::cuda_offload(device, 0, {memory_budget, times});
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
  nb::set_leak_warnings(false);  // A program may well hold a plan until Python exits, and Shoal never prints.
  nb::register_exception_translator([](const std::exception_ptr& exception, void*) {
    try {
      std::rethrow_exception(exception);
    } catch (const Error& error) {
      PyErr_SetString(exception_for(error.code()), error.what());
    }
  });

  nb::enum_<ElementType> types(module, "ElementType");
  for (const auto type : {ElementType::float32, ElementType::float64, ElementType::complex64, ElementType::complex128,
                          ElementType::uint8, ElementType::int16, ElementType::uint16}) {
    types.value(std::string(name_of(type)).c_str(), type);
  }

  nb::enum_<Transform>(module, "Transform")
      .value("none", Transform::none)
      .value("transpose", Transform::transpose)
      .value("adjoint", Transform::adjoint)
      .value("conjugate", Transform::conjugate);

  nb::enum_<Imaginary>(module, "Imaginary")
      .value("keep", Imaginary::keep)
      .value("discard", Imaginary::discard)
      .value("error", Imaginary::error);

  nb::class_<ArrayView>(module, "View")
      .def(nb::init<std::string, NdArray, int, const Shape&>(), "name"_a, "array"_a.noconvert(), "item_rank"_a,
           "batch_shape"_a)
      .def(nb::init<std::string, std::vector<NdArray>, const Shape&, const Shape&>(), "name"_a, "entries"_a.noconvert(),
           "item_shape"_a, "batch_shape"_a);
  nb::class_<Launcher>(module, "Launch").def(nb::init<Context, std::string>());

  nb::class_<OffloadTimes>(module, "OffloadTimes", "The seconds that the calls in a `shoal.offload` block have taken.")
      .def(nb::init<>())
      .def_ro("upload", &OffloadTimes::upload)
      .def_ro("compute", &OffloadTimes::compute)
      .def_ro("download", &OffloadTimes::download)
      .def_ro("total", &OffloadTimes::total)
      .def("__repr__", [](const OffloadTimes& times) {
        return nb::str("OffloadTimes(upload={:.3g}, compute={:.3g}, download={:.3g}, total={:.3g})")
            .format(times.upload, times.compute, times.download, times.total);
      });

  nb::class_<Context>(module, "Context")
      .def_static("cpu", [] { return Context::cpu(); })
      .def_static("cuda", cuda_context)
      .def_static("cuda_offload", offload_context, "device"_a, "memory_budget"_a, "times"_a.none(),
                  nb::keep_alive<0, 3>())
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
  module.def("pinned_bytes", pinned_bytes);
  module.def("system_info", system_info, "The instruction set, threads, LAPACK and GPUs that Shoal finds here.");
  define_operations(module);
  define_frames(module);
  define_jones(module);
  define_shortcuts(module);
}

}  // namespace
}  // namespace shoal::detail

NB_MODULE(_core, module) { shoal::detail::define(module); }  // NOLINT
