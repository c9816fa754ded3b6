#include <nlohmann/json.hpp>
#include <set>

#include "core/fail.hpp"
#include "shoal/pca.hpp"

namespace shoal {

Band band_from_json(std::string_view text) {
  using detail::require;
  std::set<nlohmann::json> keys;
  const auto refuse_repeats = [&](int depth, nlohmann::json::parse_event_t event, const nlohmann::json& key) {
    require(depth != 1 || event != nlohmann::json::parse_event_t::key || keys.insert(key).second,
            "the settings have the key ", key, " twice");
    return true;
  };
  nlohmann::json settings;
  try {
    settings = nlohmann::json::parse(text, refuse_repeats);
  } catch (const nlohmann::json::exception& error) {
    // Its message goes on to quote the input, which need not be text.
    const std::string_view message = error.what();
    const auto start = message.find(' ') + 1;
    detail::fail(ErrorCode::invalid_argument,
                 "the settings are not JSON: ", message.substr(start, message.find("; last read") - start));
  }
  require(settings.is_object(), "the settings are a JSON ", settings.type_name(),
          R"(, expected {"begin": ..., "end": ...})");
  for (const auto& item : settings.items()) {
    require(item.key() == "begin" || item.key() == "end", "the settings have the key ", nlohmann::json(item.key()),
            R"(, expected only "begin" and "end")");
  }
  const auto index = [&](const char* key) {
    require(settings.contains(key), "the settings have no \"", key, '"');
    const nlohmann::json& value = settings.at(key);
    require(value.is_number_unsigned() && value.get<std::uint64_t>() <= INT64_MAX, "the setting \"", key, "\" is ",
            value.is_primitive() ? value.dump() : value.type_name(), ", expected an integer from 0");
    return value.get<Index>();
  };
  const Band band{index("begin"), index("end")};
  require(band.begin < band.end, "the settings give the band (", band.begin, ", ", band.end, "), expected begin < end");
  return band;
}

}  // namespace shoal
