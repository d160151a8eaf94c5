#include "yaml/conversion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <regex>

#include "base/text.hpp"
#include "config/user_json.hpp"

namespace etesian::yaml {
namespace {

const std::map<std::string, double, std::less<>> unit_seconds = {
    {"microseconds", 1e-6}, {"milliseconds", 1e-3}, {"seconds", 1},   {"minutes", 60},
    {"hours", 3600},        {"days", 86400},        {"weeks", 604800}};

bool is_number(const Node& node) { return node.kind == Kind::Int || node.kind == Kind::Float; }
double number_of(const Node& node) { return std::strtod(node.value.c_str(), nullptr); }
bool has_type(const Node& node, std::string_view type) {
  const NodePtr given = node.find("__type__");
  return given && given->value == type;
}

bool is_computed(const Node& node) {
  return node.kind == Kind::Null || node.kind >= Kind::Tagged || (node.kind == Kind::Map && !node.is_plain_map());
}

[[noreturn]] void refuse_type(const std::string& name, const Node& value, std::string_view wanted,
                              std::string fix = {}) {
  refuse(value, fmt::format("{} has to be {}, not {}", name, wanted, describe(value)), std::move(fix));
}

/// "90 minutes". Two amounts are refused, since dag-factory would take the first and drop the other.
std::optional<double> spoken_seconds(const Node& node) {
  static const std::regex amount(R"((-?\d+(?:\.\d+)?)(?: +(second|minute|hour|day|week)s?,?)?)");
  std::string text = lower(trim(node.text));
  if (const size_t space = text.find("\u00a0"); space != std::string::npos) text.replace(space, 2, " ");
  std::smatch parts;
  if (node.kind != Kind::Text || text.size() > 40 || !std::regex_match(text, parts, amount)) return std::nullopt;
  return std::stod(parts[1]) * (parts[2].matched ? unit_seconds.at(parts[2].str() + "s") : 1);
}

NodePtr to_text_node(const std::string& name, const NodePtr& value) {
  if (value->kind == Kind::Text || is_computed(*value)) return value;
  if (!value->is_scalar()) refuse_type(name, *value, "text", "put it in quotes");
  return make_scalar(*value, Kind::Text, value->text);
}

NodePtr to_flag(const std::string& name, const NodePtr& value) {
  if (value->kind == Kind::Bool) return value;
  if (value->kind != Kind::Int || (value->value != "0" && value->value != "1")) {
    refuse_type(name, *value, "true or false", "write true or false, without quotes");
  }
  return make_scalar(*value, Kind::Bool, value->value == "1" ? "true" : "false");
}

NodePtr to_integer(const std::string& name, const NodePtr& value) {
  const auto number =
      value->kind == Kind::Int || value->kind == Kind::Text ? parse_integer(value->value) : std::nullopt;
  if (!number) refuse_type(name, *value, "a whole number");
  return make_scalar(*value, Kind::Int, std::to_string(*number));
}

NodePtr to_span(const std::string& name, const NodePtr& value) {
  std::optional<double> seconds = is_number(*value) ? number_of(*value) : spoken_seconds(*value);
  if (!seconds) seconds = value->kind == Kind::Span ? number_of(*value) : timedelta_seconds(*value);
  if (!seconds && is_computed(*value)) return value;
  if (!seconds || !(std::abs(*seconds) < 1e11)) {
    refuse_type(name, *value, "a length of time", "write seconds, or one amount with its unit, such as 90 minutes");
  }
  return make_scalar(*value, Kind::Span, fmt::format("{}", *seconds));
}

/// The ISO 8601 text of a `__type__: datetime.datetime` that has only numbers.
std::optional<std::string> datetime_text(const Node& node) {
  if (!has_type(node, "datetime.datetime") && !has_type(node, "datetime.date")) return std::nullopt;
  constexpr std::array names = {"year", "month", "day", "hour", "minute", "second"};
  const NodePtr listed = node.find("__args__");
  std::vector<NodePtr> parts = listed ? listed->items : std::vector<NodePtr>{};
  size_t keys = listed ? 2 : 1;
  while (parts.size() < names.size()) keys += parts.emplace_back(node.find(names.at(parts.size()))) ? 1 : 0;
  const auto is_plain = [](const NodePtr& part) { return !part || part->kind == Kind::Int; };
  if (keys != node.entries.size() || parts.size() != names.size() || !std::ranges::all_of(parts, is_plain)) {
    return std::nullopt;
  }
  const auto part = [&](size_t at) { return parts[at] ? parts[at]->value : "0"; };
  return fmt::format("{:0>4}-{:0>2}-{:0>2}T{:0>2}:{:0>2}:{:0>2}", part(0), part(1), part(2), part(3), part(4), part(5));
}

std::string without_offset(const std::string& text) {
  const size_t time = text.find_first_of("T ");
  return std::string(trim(text.substr(0, time == std::string::npos ? time : text.find_first_of("Zz+-", time))));
}

/// Python's str() of a scalar.
std::optional<std::string> as_python_prints(const Node& node) {
  if (node.kind == Kind::Null) return "None";
  if (node.kind == Kind::Bool) return node.value == "true" ? "True" : "False";
  if (node.kind == Kind::Float && std::isfinite(number_of(node))) return to_python_text(number_of(node));
  if (node.kind == Kind::Text || node.kind == Kind::Int || node.kind == Kind::Date) return node.value;
  return std::nullopt;
}

}  // namespace

NodePtr Converter::convert(const std::string& name, const Key& key, const NodePtr& value, const Dates& dates) {
  const std::string& type = key.type;
  if (name == "retry_delay" && value->kind == Kind::Null)
    refuse_type(name, *value, "a length of time", "give one, or remove the key");
  if (type == "duration") return to_span(name, value);
  if (type == "date") return to_moment(name, value, dates);
  if (is_computed(*value)) return value;
  if (type == "templated_flag" && value->kind == Kind::Text && value->text.find('{') != std::string::npos) return value;
  if (type == "flag" || type == "templated_flag") return to_flag(name, value);
  if (type == "integer") return to_integer(name, value);
  if (type == "text" || (type == "texts" && value->kind != Kind::List)) return to_text_node(name, value);
  if (type == "texts") {
    std::vector<NodePtr> items;
    for (const NodePtr& item : value->items) items.push_back(to_text_node("each of " + name, item));
    return make_list(*value, std::move(items));
  }
  if ((type.ends_with("mapping") || type == "default_args") && value->kind != Kind::Map) {
    refuse_type(name, *value, "a mapping");
  }
  if (type == "text_mapping") {
    std::vector<Entry> entries;
    for (const auto& [inner, text] : value->entries) {
      entries.push_back({to_text_node(name, inner), to_text_node(fmt::format("{} in {}", inner->text, name), text)});
    }
    return make_map(*value, std::move(entries));
  }
  if (!key.choices.empty() && std::ranges::count(key.choices, value->text) == 0) {
    const std::string nearest = suggest(value->text.substr(0, 100), key.choices);
    refuse(*value, fmt::format("{} cannot be {}", name, describe(*value)),
           nearest.empty() ? fmt::format("use one of {}", fmt::join(key.choices, ", ")) : nearest);
  }
  return value;
}

NodePtr Converter::to_moment(const std::string& name, const NodePtr& value, const Dates& dates) {
  const TimeZone zone = find_time_zone(dates.zone).value();
  const auto moment = [&](Instant instant) {
    return seal(
        {.kind = Kind::Moment, .value = to_iso(instant), .text = dates.zone, .file = value->file, .line = value->line});
  };
  const std::optional<std::string> built = datetime_text(*value);
  if (!built && is_computed(*value)) return value;
  if (!built && !value->is_scalar()) refuse_type(name, *value, "a date");
  const std::string text = built.value_or(value->kind == Kind::Time ? value->value : value->text);

  const std::optional<double> ago = text.find(' ') == std::string::npos ? std::nullopt : spoken_seconds(*value);
  if (ago && std::abs(*ago) < 1e10) {
    surroundings_.note("day:" + dates.zone);
    has_moving_start_ = has_moving_start_ || name == "start_date";
    const cctz::civil_day today(cctz::convert(clock_now(), zone));
    // Whole days go by the calendar, so that a change of the clocks leaves the result at midnight.
    const auto days = static_cast<int>(*ago / 86400);
    return moment(Instant(cctz::convert(today - days, zone)) - from_seconds(*ago - days * 86400.0));
  }
  const Result<Instant> exact = parse_instant(text, zone);
  if (!exact) refuse_type(name, *value, "a date", exact.error().fix);
  const Result<Instant> on_the_wall = parse_instant(without_offset(text), zone);
  if (!dates.drops_offsets || !on_the_wall || *on_the_wall == *exact) return moment(*exact);
  warnings_.push_back({value->where(),
                       fmt::format("the offset of {} is dropped, as dag-factory drops it: the date is {}", name,
                                   to_iso(*on_the_wall, zone)),
                       "write the time without an offset, and name its zone in `timezone` beside it"});
  return moment(*on_the_wall);
}

NodePtr simplify(const NodePtr& node) {
  if (node->kind != Kind::List && node->kind != Kind::Map) return node;
  Node simple = *node;
  for (NodePtr& item : simple.items) item = simplify(item);
  for (Entry& entry : simple.entries) entry.value = simplify(entry.value);
  if (!simple.fault && has_type(simple, "builtins.list") && simple.find("items")) return simple.find("items");
  const NodePtr parts = simple.find("__join__");
  if (parts && parts->kind == Kind::List &&
      std::ranges::all_of(parts->items, [](const NodePtr& part) { return as_python_prints(*part).has_value(); })) {
    simple.kind = Kind::Text;
    simple.entries.clear();
    for (const NodePtr& part : parts->items) simple.value += *as_python_prints(*part);
    simple.text = simple.value;
  }
  return seal(std::move(simple));
}

std::optional<double> timedelta_seconds(const Node& node) {
  if (!has_type(node, "datetime.timedelta")) return std::nullopt;
  double seconds = 0;
  for (const auto& [key, amount] : node.entries) {
    if (key->text == "__type__") continue;
    const auto unit = unit_seconds.find(key->text);
    if (unit == unit_seconds.end() || !is_number(*amount)) return std::nullopt;
    seconds += number_of(*amount) * unit->second;
  }
  return std::round(seconds * 1e6) / 1e6;
}

}  // namespace etesian::yaml
