#include "cli/subcommand.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "config/user_json.hpp"
#include "runner/task_settings.hpp"
#include "worker/worker_link.hpp"

namespace etesian::cli {

Parameter argument(std::string name, std::string help) {
  return {Parameter::Kind::Argument, std::move(name), std::move(help), true};
}

Parameter optional_argument(std::string name, std::string help) {
  return {Parameter::Kind::Argument, std::move(name), std::move(help)};
}

Parameter list_argument(std::string name, std::string help) {
  return {.kind = Parameter::Kind::Argument, .names = std::move(name), .help = std::move(help), .repeats = true};
}

Parameter choice_argument(std::string name, std::string help, std::vector<std::string> choices) {
  return {Parameter::Kind::Argument, std::move(name), std::move(help), true, std::nullopt, std::move(choices)};
}

Parameter rest(std::string name, std::string help) { return {Parameter::Kind::Rest, std::move(name), std::move(help)}; }

Parameter flag(std::string names, std::string help) {
  return {Parameter::Kind::Flag, std::move(names), std::move(help)};
}

Parameter option(std::string names, std::string help, std::optional<std::string> fallback) {
  return {Parameter::Kind::Option, std::move(names), std::move(help), false, std::move(fallback)};
}

Parameter required_option(std::string names, std::string help) {
  return {Parameter::Kind::Option, std::move(names), std::move(help), true};
}

Parameter choice(std::string names, std::string help, std::vector<std::string> choices,
                 std::optional<std::string> fallback) {
  return {Parameter::Kind::Option, std::move(names), std::move(help), false, std::move(fallback), std::move(choices)};
}

Parameter list_option(std::string names, std::string help) {
  return {Parameter::Kind::List, std::move(names), std::move(help)};
}

Parameter refused(std::string names, std::string instead) {
  return {Parameter::Kind::Refused, std::move(names), std::move(instead)};
}

const std::vector<std::string>& Invocation::list(std::string_view key) const {
  const auto found = values_.find(key);
  ensure(found != values_.end(), "a command reads only the parameters that it declares");
  return found->second;
}

std::optional<std::string> Invocation::find(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  return list(key).back();
}

std::string Invocation::text(std::string_view key) const {
  ensure(has(key), "a parameter that is read as text is required or has a fallback");
  return list(key).back();
}

std::optional<long long> Invocation::integer(std::string_view key, long long minimum) const {
  constexpr long long maximum = 2'000'000'000;
  if (!has(key)) return std::nullopt;
  const std::optional<long long> number = parse_integer(trim(text(key)));
  if (number && *number >= minimum && *number <= maximum) return number;
  throw UsageError(
      fmt::format("{} is '{}', but must be a whole number from {} to {}", key, text(key), minimum, maximum));
}

std::optional<Instant> Invocation::instant(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  const Result<Instant> parsed = parse_instant(text(key), settings().default_time_zone());
  if (!parsed) throw UsageError(fmt::format("{}: {}", key, parsed.error().cause), parsed.error().fix);
  return *parsed;
}

std::optional<std::string> Invocation::json_object(std::string_view key) const {
  if (!has(key) || text(key).empty()) return std::nullopt;
  const Result<Json> parsed = parse_user_json(text(key));
  if (parsed && parsed->is_object()) return text(key);
  throw UsageError(fmt::format("{} is {}", key, parsed ? "not a JSON object" : parsed.error().cause),
                   fmt::format(R"(write it as {} '{{"key": "value"}}')", key));
}

const Settings& Invocation::settings() const {
  if (!settings_) settings_.emplace(environment_for_command());
  return *settings_;
}

WorkerLink* Invocation::worker() const {
  if (!worker_ && is_on_worker(settings())) worker_ = std::make_shared<WorkerLink>(settings());
  return worker_.get();
}

void fail_unknown(std::string_view kind, std::string_view id, const std::vector<std::string>& known,
                  std::string otherwise) {
  std::string nearest = suggest(id, known);
  throw Failure(fmt::format("there is no {} '{}'", kind, id),
                nearest.empty() ? std::move(otherwise) : std::move(nearest));
}

}  // namespace etesian::cli
