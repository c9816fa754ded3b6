// The names of an array's axes.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "core/fail.hpp"
#include "shoal/tensor.hpp"

namespace shoal::detail {

/// "(time, ant)" has two names, and "()" none. A name is anything between the commas, less the spaces around it.
inline std::vector<std::string> parse_schema(std::string_view owner, std::string_view schema) {
  const auto trimmed = [](std::string_view text) {
    constexpr std::string_view spaces = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
    return text.substr(0, text.find_last_not_of(spaces) + 1);
  };
  std::string_view rest = trimmed(schema);
  require(rest.starts_with('(') && rest.ends_with(')'), owner, " has the schema \"", schema,
          "\", expected names in parentheses, such as \"(time,ant,corr)\"");
  rest = trimmed(rest.substr(1, rest.size() - 2));
  std::vector<std::string> names;
  for (bool more = !rest.empty(); more;) {
    const std::size_t comma = rest.find(',');
    const std::string_view name = trimmed(rest.substr(0, comma));
    require(!name.empty() && name.find_first_of("()") == std::string_view::npos, owner, " has the schema \"", schema,
            "\", whose axis ", names.size(), " is \"", name, "\"; expected a name");
    require(std::ranges::find(names, name) == names.end(), owner, " names the axis \"", name, "\" twice");
    require(names.size() < Tensor::max_rank, owner, " has more than ", Tensor::max_rank, " axes, from \"", name,
            "\" on");
    names.emplace_back(name);
    more = comma != std::string_view::npos;
    rest.remove_prefix(more ? comma + 1 : 0);
  }
  return names;
}

}  // namespace shoal::detail
