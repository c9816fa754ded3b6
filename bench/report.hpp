// The benchmark's table and its JSON.
#pragma once

#include <ostream>
#include <span>

#include "row.hpp"
#include "shoal/info.hpp"

namespace shoal::bench {

void print_heading(const SystemInfo& info, int threads);
void print_row(const Row& row);
void write_json(std::ostream& out, const SystemInfo& info, int threads, std::span<const Row> rows);

}  // namespace shoal::bench
