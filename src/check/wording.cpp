#include "check/wording.hpp"

#include <set>

#include "base/text.hpp"

namespace etesian::check {
namespace {

using Words = std::set<std::string>;

Words words_in(std::string_view id) {
  std::string text = lower(id);
  std::ranges::replace_if(
      text, [](char letter) { return letter == '.' || letter == '-'; }, '_');
  const Names parts = split(text, '_');
  Words words(parts.begin(), parts.end());
  words.erase("");
  return words;
}

/// From 0 for no word in common to 1 for the same words.
double likeness(const Words& one, const Words& other) {
  const auto shared = std::ranges::count_if(one, [&](const std::string& word) { return other.contains(word); });
  return shared == 0 ? 0 : 2.0 * static_cast<double>(shared) / static_cast<double>(one.size() + other.size());
}

std::string_view last_part(std::string_view id) { return id.substr(id.rfind('.') + 1); }

}  // namespace

std::string listed(const Names& names, std::string_view last_word) {
  constexpr size_t most = 6;
  Names parts;
  for (const std::string& name : names) {
    if (names.size() > most && parts.size() == most - 1) {
      parts.push_back(fmt::format("{} more", names.size() - parts.size()));
      break;
    }
    parts.push_back("'" + name + "'");
  }
  if (parts.size() < 2) return parts.empty() ? "" : parts.front();
  return fmt::format("{} {} {}", fmt::join(parts.begin(), parts.end() - 1, ", "), last_word, parts.back());
}

std::string task_and_others(const Task& first, size_t count) {
  const std::string others = counted(static_cast<long long>(count) - 1, "more task");
  return fmt::format("task '{}'{}", first.task_id, count > 1 ? " (and " + others + ")" : "");
}

std::string suggest_id(const std::string& missing, const Names& ids) {
  const Words wanted = words_in(missing);
  const std::string* moved = nullptr;
  const std::string* reworded = nullptr;
  double best_moved = 0, best_reworded = 0.49;
  for (const std::string& id : ids) {
    const Words words = words_in(id);
    const bool keeps_name = last_part(id) == last_part(missing);
    const double score = likeness(wanted, words);
    // A group that gained or lost words is far from its old name letter by letter, and a sibling may be nearer.
    const bool is_nested = std::ranges::includes(words, wanted) || std::ranges::includes(wanted, words);
    if (keeps_name && is_nested && score > best_moved) {
      best_moved = score;
      moved = &id;
    }
    if (const double weighted = score + (keeps_name ? 0.5 : 0) + (is_nested && score > 0 ? 0.25 : 0);
        weighted > best_reworded) {
      best_reworded = weighted;
      reworded = &id;
    }
  }
  if (moved != nullptr) return fmt::format("did you mean '{}'?", *moved);
  if (std::string slip = suggest(missing, ids); !slip.empty()) return slip;
  return reworded != nullptr ? fmt::format("did you mean '{}'?", *reworded) : "";
}

std::string as_timedelta(Duration duration) {
  constexpr std::pair<const char*, Duration> units[] = {{"days", std::chrono::days(1)},
                                                        {"hours", std::chrono::hours(1)},
                                                        {"minutes", std::chrono::minutes(1)},
                                                        {"seconds", std::chrono::seconds(1)},
                                                        {"microseconds", Duration(1)}};
  Names parts;
  for (const auto& [name, unit] : units) {
    if (const auto count = duration / unit; count != 0) parts.push_back(fmt::format("{}={}", name, count));
    duration %= unit;
  }
  return parts.empty() ? "timedelta(0)" : fmt::format("timedelta({})", fmt::join(parts, ", "));
}

std::string with_weekday(Instant instant, const TimeZone& zone) {
  constexpr std::array days{"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"};
  const cctz::civil_day day(cctz::convert(instant, zone));
  return fmt::format("{} ({})", to_iso(instant, zone), days.at(static_cast<size_t>(cctz::get_weekday(day))));
}

}  // namespace etesian::check
