#include "explain/wording.hpp"

#include "base/shell_word.hpp"
#include "base/text.hpp"

namespace etesian {

std::string short_date(Instant instant, const TimeZone& zone) {
  std::string text = cctz::format("%Y-%m-%d %H:%M:%S", instant, zone);
  if (text.ends_with(":00")) text.resize(text.size() - 3);
  if (text.ends_with(" 00:00")) text.resize(text.size() - 6);
  return text;
}

std::string clock_time(Instant instant, const TimeZone& zone) {
  return cctz::format("%Y-%m-%d %H:%M:%S %Z", instant, zone);
}

std::string command_line(const Names& words) {
  std::string line = "etesian";
  for (const std::string& word : words) line += " " + shell_word(word);
  return line;
}

std::string in_a_row(const Names& items, Shown end) {
  const std::ptrdiff_t count = std::min<std::ptrdiff_t>(std::ssize(items), 5);
  const auto first = end == Shown::First ? items.begin() : items.end() - count;
  Names shown(first, first + count);
  if (std::ssize(items) > count)
    shown.insert(end == Shown::First ? shown.end() : shown.begin(), counted(std::ssize(items) - count, "other"));
  if (shown.size() < 2) return shown.empty() ? "" : shown.front();
  return fmt::format("{} and {}", fmt::join(shown.begin(), shown.end() - 1, ", "), shown.back());
}

std::string name_of_limit(const Demand& demand) {
  const Limit& limit = demand.limit;
  if (limit.kind == Why::Pool) return fmt::format("pool '{}' ({})", limit.name, counted(demand.capacity, "slot"));
  std::string_view setting = limit.kind == Why::Parallelism ? "[core] parallelism" : name_of(limit.kind);
  if (limit.kind == Why::MaxActiveInstances) {
    setting = limit.run_id.empty() ? "max_active_tis_per_dag" : "max_active_tis_per_dagrun";
  }
  return fmt::format("{} ({})", setting, demand.capacity);
}

}  // namespace etesian
