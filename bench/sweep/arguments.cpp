#include "core/call.hpp"
#include "sweep.hpp"

namespace shoal::sweep {
namespace {

Members make_members(Arena& arena, const test::Data& model, Index batch, bool by_columns) {
  std::byte* const data = arena.take(batch * model.member_bytes());
  Members members{data, detail::dense_operand(data, model.type(), batch, model.rows(), model.cols())};
  if (by_columns) {
    members.operand.row_stride = 1;
    members.operand.col_stride = model.rows();
  }
  return members;
}

}  // namespace

Output Members::first(Index count) const {
  detail::Operand part = operand;
  part.batch = part.axes[0].extent = count;
  return Output(part);
}

Arguments::Arguments(const Context& context, Arena& arena, const test::Job& job, Index batch, bool by_columns)
    : context_(context), job_(job) {
  for (const test::Data& input : job.inputs) {
    const Members& own = originals_.emplace_back(make_members(arena, input, batch, false));
    Index filled = std::min(input.count(), batch);
    test::copy_bytes(context, own.data, input.member(0), filled * own.member_bytes());
    for (; filled < batch; filled *= 2) {
      test::copy_bytes(context, own.member(filled), own.data, std::min(filled, batch - filled) * own.member_bytes());
    }
    inputs.push_back(make_members(arena, input, batch, by_columns));
    peer_inputs.push_back(make_members(arena, input, batch, true));
  }
  for (const test::Data& output : job.outputs) {
    outputs.push_back(make_members(arena, output, batch, by_columns));
  }
}

Entrant Arguments::entrant(const Plan& plan, Index batch, Arena& arena) const {
  const auto views = [&](const std::vector<Members>& all) {
    std::vector<Output> list;
    std::ranges::transform(all, std::back_inserter(list), [&](const Members& x) { return x.first(batch); });
    return list;
  };
  const std::span workspace(arena.take(plan.workspace_bytes()), plan.workspace_bytes());
  std::vector<Output> out = views(outputs);
  if (job_.problem.operation == Operation::lu_factor || job_.problem.operation == Operation::cholesky) {
    out[0] = inputs[0].first(batch);
  }
  return {std::string(plan.route()), [=, this] { refresh(batch); },
          [=, this, in = views(inputs)] { job_.call({plan, workspace}, in, out); }};
}

void Arguments::refresh(Index batch) const {
  for (int k = 0; k < static_cast<int>(inputs.size()); ++k) {
    fill(k, inputs[k], batch);
  }
}

void Arguments::check_status(Index batch) const {
  Status status = Status::ok;
  if (job_.has_status()) {
    test::copy_bytes(context_, &status, outputs.back().member(batch - 1), sizeof(status));
  }
  if (status != Status::ok) {
    throw std::runtime_error("a matrix failed");
  }
}

void Arguments::restore(int input, Index batch) const { fill(input, peer_inputs.at(input), batch); }

void Arguments::fill(int input, const Members& to, Index batch) const {
  const Members& from = originals_.at(input);
  if (from.operand.type == ElementType::int32) {
    test::copy_bytes(context_, to.data, from.data, batch * from.member_bytes());
  } else {
    copy(context_, from.first(batch), to.first(batch));
  }
}

}  // namespace shoal::sweep
