// The operations of shoal/predict.hpp, each as a PredictCall.
#include "shoal/predict.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

#include "core/backend.hpp"
#include "core/jones_call.hpp"
#include "core/tensor_checks.hpp"

namespace shoal {
namespace detail {

struct PredictState {
  Context context;
  PredictCall model;
  Workspace baselines;
  Workspace scratch;
};

namespace {

enum class Name : std::uint8_t { source, time, ant, row, chan };

constexpr std::array<const char*, 5> axis_names{"source", "time", "ant", "row", "chan"};
constexpr std::array call_axes{PredictCall::source_axis, PredictCall::time_axis, PredictCall::line_axis,
                               PredictCall::line_axis, PredictCall::channel_axis};

struct Role {
  const char* name;
  const Tensor* tensor;
  PredictCall::Array PredictCall::* array;
  std::array<Name, 4> axes;  ///< Up to `chan`.
};

/// Checks the terms against each other, and gives the call without its baselines.
class Arguments {
 public:
  Arguments(Index rows, const PredictTerms& t) {
    using enum Name;
    require(rows >= 0, "there are ", rows, " rows, expected 0 or more");
    require(t.dde1_jones.present == t.dde2_jones.present,
            "only one of dde1_jones and dde2_jones is given, expected both or neither");
    require(t.die1_jones.present == t.die2_jones.present,
            "only one of die1_jones and die2_jones is given, expected both or neither");
    require(t.dde1_jones.present || t.source_coh.present || t.die1_jones.present || t.base_vis.present,
            "no term is given, expected at least one");
    require(t.observed.present || !t.weights.present,
            "weights are given without observed, expected both for chi squared");
    sizes_[static_cast<int>(row)] = {rows, "time_index"};
    roles = {{{"dde1_jones", &t.dde1_jones, &PredictCall::dde1, {source, time, ant, chan}},
              {"source_coh", &t.source_coh, &PredictCall::coherency, {source, row, chan}},
              {"dde2_jones", &t.dde2_jones, &PredictCall::dde2, {source, time, ant, chan}},
              {"die1_jones", &t.die1_jones, &PredictCall::die1, {time, ant, chan}},
              {"base_vis", &t.base_vis, &PredictCall::base, {row, chan}},
              {"die2_jones", &t.die2_jones, &PredictCall::die2, {time, ant, chan}},
              {"observed", &t.observed, &PredictCall::observed, {row, chan}},
              {"flags", &t.flags, &PredictCall::flags, {row, chan}},
              {"weights", &t.weights, &PredictCall::weights, {row, chan}}}};
    for (const Role& role : roles) {
      add(role);
    }
    call.rows = rows;
    call.channels = size(chan).first;
    call.sources = size(source).first;
    call.times = size(time).first;
    call.antennas = size(ant).first;
  }

  void add(const Role& role) {
    const Tensor& x = *role.tensor;
    if (!x.present) {
      return;
    }
    require_sound(role.name, x);
    const std::size_t leading = std::ranges::find(role.axes, Name::chan) - role.axes.begin() + 1;
    const bool is_term = role.array != &PredictCall::flags && role.array != &PredictCall::weights;
    const std::span<const Index> ends = std::span(x.shape).subspan(std::min(leading, x.shape.size()));
    if (leader_ == nullptr) {
      lead(role, leading, ends);
    }
    if (!(std::ranges::equal(ends, corr_) || (!is_term && x.shape.size() == leading))) {
      fail(ErrorCode::invalid_argument, role.name, " has shape ", Extents{x.shape}, ", expected ",
           axes_of(role, leading), " and then the correlations ", Extents{corr_}, " of ", leader_);
    }
    require_type(role.name, x,
                 is_term                             ? call.type
                 : role.array == &PredictCall::flags ? ElementType::uint8
                                                     : real_type(call.type));

    const auto step = [&](std::size_t axis) { return x.shape[axis] > 1 ? x.strides[axis] * size_of(x.type) : 0; };
    PredictCall::Array& array = call.*role.array;
    array = {.address = reinterpret_cast<std::intptr_t>(x.data),
             .row_step = ends.size() == 2 ? step(leading) : 0,
             .col_step = ends.empty() ? 0 : step(x.shape.size() - 1),
             .count = call.count,
             .type = x.type};
    for (std::size_t axis = 0; axis < leading; ++axis) {
      const auto name = static_cast<std::size_t>(role.axes.at(axis));
      auto& [known, owner] = sizes_.at(name);
      require(owner == nullptr || known == x.shape[axis], role.name, " has size ", x.shape[axis], " along \"",
              axis_names.at(name), "\", expected the ", known, " of ", owner == nullptr ? "" : owner);
      known = x.shape[axis];
      owner = owner == nullptr ? role.name : owner;
      array.steps[call_axes.at(name)] = step(axis);
    }
    array.classify();
  }

  /// With the argument that first had it; null if none has.
  [[nodiscard]] std::pair<Index, const char*> size(Name axis) const {
    return sizes_.at(static_cast<std::size_t>(axis));
  }

  [[nodiscard]] std::vector<Index> vis_shape() const {
    std::vector shape{call.rows, call.channels};
    shape.insert(shape.end(), corr_.begin(), corr_.end());
    return shape;
  }

  std::array<Role, 9> roles{};
  PredictCall call;

 private:
  static std::string axes_of(const Role& role, std::size_t leading) {
    std::string text = "the axes ";
    for (std::size_t axis = 0; axis < leading; ++axis) {
      text.append(axis == 0 ? "" : ", ").append(axis_names.at(static_cast<std::size_t>(role.axes.at(axis))));
    }
    return text;
  }

  /// The first term settles the type and the correlations.
  void lead(const Role& role, std::size_t leading, std::span<const Index> ends) {
    require_complex(role.name, role.tensor->type);
    const bool full = std::ranges::equal(ends, std::array{2, 2});
    if (!(full || (ends.size() == 1 && (ends[0] == 1 || ends[0] == 2)))) {
      fail(ErrorCode::invalid_argument, role.name, " has shape ", Extents{role.tensor->shape}, ", expected ",
           axes_of(role, leading), " and then the correlations (2, 2), (2,) or (1,)");
    }
    leader_ = role.name;
    corr_ = ends;
    call.type = role.tensor->type;
    call.count = full ? 4 : static_cast<int>(ends[0]);
  }

  std::array<std::pair<Index, const char*>, 5> sizes_{};
  const char* leader_ = nullptr;
  std::span<const Index> corr_;
};

std::vector<Index> read_indices(const Context& context, const char* name, RowIndices given, Index rows) {
  require(given.data != nullptr || rows == 0, name, " is a null pointer, expected ", rows, " indices");
  const auto read = [&]<class T>(T) {
    std::vector<T> copy(rows);
    const CudaBackend* const cuda = cuda_backend_in_use();
    const MemoryLocation location = cuda != nullptr && rows > 0 ? cuda->locate(given.data) : MemoryLocation{};
    if (location.kind == MemoryLocation::Kind::host) {
      std::copy_n(static_cast<const T*>(given.data), rows, copy.begin());
    } else {
      const Context home = context.kind() == Context::Kind::cuda ? context : Context::cuda(nullptr, location.device);
      cuda->download(home, given.data, std::as_writable_bytes(std::span(copy)));
    }
    return std::vector<Index>(copy.begin(), copy.end());
  };
  return given.bytes_each == 4 ? read(std::int32_t{}) : read(std::int64_t{});
}

/// Each less `origin`, as an index along that axis. Where no term has the axis, any will do.
std::vector<std::int32_t> checked(const Arguments& arguments, Name axis, const char* name,
                                  std::span<const Index> indices, Index origin) {
  const auto [size, owner] = arguments.size(axis);
  const auto limit = static_cast<std::uint64_t>(std::min<Index>(size, std::numeric_limits<std::int32_t>::max()));
  std::vector<std::int32_t> result(indices.size());
  for (std::size_t row = 0; owner != nullptr && row < indices.size(); ++row) {
    const std::uint64_t index = static_cast<std::uint64_t>(indices[row]) - static_cast<std::uint64_t>(origin);
    require(index < limit, name, '[', row, "] is ", indices[row], ", but ", owner, " has size ", size, " along \"",
            axis_names.at(static_cast<std::size_t>(axis)), "\", from index ", origin, " on");
    result[row] = static_cast<std::int32_t>(index);
  }
  return result;
}

std::vector<Baseline> ordered_baselines(const Context& context, const Arguments& arguments, const Baselines& given) {
  const std::vector<Index> stamps = read_indices(context, "time_index", given.time_index, given.rows);
  const auto times =
      checked(arguments, Name::time, "time_index", stamps, stamps.empty() ? 0 : std::ranges::min(stamps));
  const auto antennas = [&](const char* name, RowIndices indices) {
    return checked(arguments, Name::ant, name, read_indices(context, name, indices, given.rows), 0);
  };
  const auto first = antennas("antenna1", given.antenna1);
  const auto second = antennas("antenna2", given.antenna2);
  std::vector<Baseline> baselines(given.rows);
  for (Index row = 0; row < given.rows; ++row) {
    baselines[row] = {row, times[row], first[row], second[row]};
  }
  if (arguments.call.dde1.present()) {
    std::ranges::stable_sort(baselines, {}, [](const Baseline& x) {
      return std::tuple(x.time, x.antenna1 / PredictCall::antenna_group, x.antenna2 / PredictCall::antenna_group);
    });
  }
  return baselines;
}

}  // namespace
}  // namespace detail

using namespace detail;

std::vector<Index> predict_shape(Index rows, const PredictTerms& terms) { return Arguments(rows, terms).vis_shape(); }

void predict_vis(const Context& context, const Baselines& baselines, const PredictTerms& terms, const OutputTensor& vis,
                 double* chi_squared) {
  PredictPlan(context, baselines, terms).run(terms, vis, chi_squared);
}

PredictPlan::PredictPlan(const Context& context, const Baselines& baselines, const PredictTerms& terms) {
  const Arguments arguments(baselines.rows, terms);
  const std::vector<Baseline> ordered = ordered_baselines(context, arguments, baselines);
  const auto bytes = std::as_bytes(std::span(ordered));
  Workspace table(context, bytes.size());
  memory_backend(context).write(context, bytes, std::span<std::byte>(table).data());
  const std::size_t scratch_bytes = compute_backend(context).predict_scratch_bytes(context, arguments.call);
  state_ = std::make_shared<const PredictState>(
      PredictState{context, arguments.call, std::move(table), Workspace(context, scratch_bytes)});
}

void PredictPlan::run(const PredictTerms& terms, const OutputTensor& vis, double* chi_squared) const {
  const auto& [context, model, baselines, scratch] = *state_;
  const Backend& backend = compute_backend(context);
  Arguments arguments(model.rows, terms);
  const Role result{"vis", &vis, &PredictCall::vis, {Name::row, Name::chan}};
  arguments.add(result);
  PredictCall& call = arguments.call;
  const auto sizes = [](const PredictCall& x) { return std::array{x.times, x.antennas, x.channels, Index{x.count}}; };
  require(call.type == model.type && sizes(call) == sizes(model), "the terms are ", name_of(call.type),
          " with times, antennas, channels and correlations ", Extents{sizes(call)}, ", but the plan is for ",
          name_of(model.type), " with ", Extents{sizes(model)});
  require(terms.observed.present == (chi_squared != nullptr),
          "only one of observed and chi_squared is given, expected both or neither");
  require(vis.present || chi_squared != nullptr, "vis is left out, expected it or chi_squared");

  const Array nothing{0, call.type, 1, {{{0, 0}}}};
  const Array output = vis.present ? array_at(vis, vis.data) : nothing;
  const Array sum =
      chi_squared != nullptr ? Array{reinterpret_cast<std::intptr_t>(chi_squared), ElementType::float64} : nothing;
  require_usable(context, "vis", output);
  require_usable(context, "chi_squared", sum);
  require_distinct("vis", output);
  require_apart("chi_squared", sum, "vis", output);
  for (const Role& role : arguments.roles) {
    const Array input = role.tensor->present ? array_at(*role.tensor, role.tensor->data) : nothing;
    require_usable(context, role.name, input);
    require_apart("chi_squared", sum, role.name, input);
    if (role.array != &PredictCall::base || !is_same_array(call.base, call.vis)) {
      require_apart("vis", output, role.name, input);
    }
  }
  call.baselines = reinterpret_cast<const Baseline*>(std::span<std::byte>(baselines).data());
  call.chi_squared = chi_squared;
  backend.predict(context, call, std::span<std::byte>(scratch).data());
}

}  // namespace shoal
