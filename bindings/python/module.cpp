// shoal._core: hands DLPack arrays to the library. The Python package allocates the outputs and chooses the stream.
#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <bit>

#include "array_view.hpp"
#include "core/backend.hpp"
#include "core/element.hpp"
#include "parts.hpp"
#include "shoal/shoal.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace shoal::detail {
namespace {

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

  nb::class_<ArrayView>(module, "View")
      .def(nb::init<std::string, NdArray, int, const Shape&>(), "name"_a, "array"_a.noconvert(), "item_rank"_a,
           "batch_shape"_a)
      .def(nb::init<std::string, std::vector<NdArray>, const Shape&, const Shape&>(), "name"_a, "entries"_a.noconvert(),
           "item_shape"_a, "batch_shape"_a);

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
      .def("synchronize", &Context::synchronize, Release());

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
