#include "common.hpp"

namespace shoal::detail::c {

ElementType element_type_of(shoal_type type, std::string_view name) {
  if (type < SHOAL_FLOAT32 || type > SHOAL_UINT16) {
    fail(ErrorCode::wrong_type, name, " has type ", type, ", expected one from SHOAL_FLOAT32 to SHOAL_UINT16");
  }
  return static_cast<ElementType>(type);
}

Output view_of(const shoal_view* view, std::string_view name) {
  if (view == nullptr) {
    return {};
  }
  const shoal_view& v = *view;
  const ElementType type = element_type_of(v.type, name);
  require(SHOAL_STRIDED <= v.kind && v.kind <= SHOAL_POINTERS, name, " has kind ", v.kind,
          ", expected SHOAL_STRIDED, SHOAL_FIELD or SHOAL_POINTERS");
  if (v.kind == SHOAL_FIELD) {
    return Output(
        field_operand(v.data, type, v.rows, v.cols,
                      {std::to_array(v.window.box), std::to_array(v.window.begin), std::to_array(v.window.size)}));
  }
  return Output(Operand{.data = v.data,
                        .kind = v.kind == SHOAL_STRIDED ? Operand::Kind::strided : Operand::Kind::pointers,
                        .type = type,
                        .batch = v.batch,
                        .rows = v.rows,
                        .cols = v.cols,
                        .row_stride = v.row_stride,
                        .col_stride = v.col_stride,
                        .axes = {{v.batch, v.kind == SHOAL_STRIDED ? v.batch_stride : 1}}});
}

}  // namespace shoal::detail::c

shoal_view shoal_row_major(const void* data, shoal_type type, int64_t batch, int64_t rows, int64_t cols) {
  return {data, SHOAL_STRIDED, type, batch, rows, cols, rows * cols, cols, 1, {}};
}

shoal_view shoal_column_major(const void* data, shoal_type type, int64_t batch, int64_t rows, int64_t cols) {
  return {data, SHOAL_STRIDED, type, batch, rows, cols, rows * cols, 1, rows, {}};
}

shoal_view shoal_vectors(const void* data, shoal_type type, int64_t batch, int64_t size) {
  return shoal_row_major(data, type, batch, size, 1);
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is written through the view.
shoal_view shoal_statuses(shoal_status* data, int64_t batch) { return shoal_vectors(data, SHOAL_INT32, batch, 1); }

shoal_view shoal_pointers(const void* table, shoal_type type, int64_t batch, int64_t rows, int64_t cols) {
  return {table, SHOAL_POINTERS, type, batch, rows, cols, 0, cols, 1, {}};
}

shoal_view shoal_field(const void* table, shoal_type type, int64_t rows, int64_t cols, shoal_window window) {
  return {table, SHOAL_FIELD, type, 0, rows, cols, 0, 0, 0, window};
}
