#include "config/settings.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/json.hpp"
#include "base/text.hpp"
#include "config/database_url.hpp"
#include "config/expansion.hpp"
#include "config/known_settings.hpp"
#include "config/webserver_config.hpp"
#include "dialect_table.hpp"

namespace etesian {
namespace {

constexpr std::string_view variable_prefix = "AIRFLOW__";

std::string variable_for(SettingName name) {
  std::string section = upper(name.section);
  std::ranges::replace(section, '.', '_');
  return fmt::format("{}{}__{}", variable_prefix, section, upper(name.key));
}

/// The setting's present name, then its earlier ones.
std::vector<SettingName> every_name(SettingName name) {
  while (const auto later = later_name(name)) name = *later;
  std::vector<SettingName> names{name};
  while (const auto earlier = earlier_name(names.back())) names.push_back(*earlier);
  return names;
}

Path absolute_path(const Path& path) {
  const Path whole = std::filesystem::absolute(path).lexically_normal();
  return whole.has_filename() ? whole : whole.parent_path();
}

Path path_from_variable(const Environment& environment, std::string_view name, std::string fallback) {
  const auto found = environment.find(name);
  const bool is_set = found != environment.end() && !found->second.empty();
  const Result<std::string> path = expand(is_set ? found->second : std::move(fallback), environment);
  if (!path) throw Failure(fmt::format("cannot read {}: {}", name, path.error().cause));
  return absolute_path(*path);
}

/// etesian's file goes beside the one that the URL names, so that it is on the disk that was chosen for such data.
Path database_beside(std::string_view url, const Path& home) {
  const Path named = sqlite_file(url).value_or("");
  if (named.empty()) return home / "etesian.db";
  const bool usual = named.filename() == "airflow.db" || named.filename() == "etesian.db";
  return absolute_path(home / named).replace_filename(usual ? "etesian.db" : named.stem().string() + ".etesian.db");
}

TimeZone system_time_zone(const Environment& environment) {
  // Python needs the zone's name, which cctz::local_time_zone() doesn't give.
  std::error_code ignored;
  const auto variable = environment.find("TZ");
  std::string name = variable != environment.end() ? variable->second
                                                   : std::filesystem::read_symlink("/etc/localtime", ignored).string();
  constexpr std::string_view folder = "zoneinfo/";
  if (const size_t at = name.find(folder); at != std::string::npos) name.erase(0, at + folder.size());
  const Result<TimeZone> zone = find_time_zone(name.starts_with(':') ? name.substr(1) : name);
  if (zone && !name.empty()) return *zone;
  throw Failure("[core] default_timezone is 'system', but this machine's zone has no name",
                "set it to a tz database name such as Asia/Tokyo");
}

/// All at once, so that a file from a large installation takes one round of edits.
void fail_with_all(std::vector<Diagnostic> problems) {
  if (problems.empty()) return;
  std::vector<std::string> others;
  for (size_t i = 1; i < problems.size(); ++i) others.push_back(to_string(problems[i]));
  problems.front().detail = fmt::format("{}", fmt::join(others, "\n"));
  throw Failure(problems.front());
}

template <class T>
T checked(const std::optional<T>& value) {
  ensure(value.has_value(), "a setting is read as the type that the table gives it");
  return value.value_or(T{});
}

}  // namespace

Environment current_environment() {
  Environment environment;
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    if (equals != std::string_view::npos) environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

Settings::Settings(Environment environment)
    : environment_(std::move(environment)), home_(path_from_variable(environment_, "AIRFLOW_HOME", "~/airflow")) {
  const Path file = path_from_variable(environment_, "AIRFLOW_CONFIG", home_ / "airflow.cfg");
  if (access(file.c_str(), F_OK) == 0 || errno != ENOENT) file_ = IniFile(file, read_text_file(file).value());
  if (parse_flag(text("core", "unit_test_mode")) == true) {
    file_ = IniFile("unit_test_mode", "[core]\nunit_test_mode = True\ndags_are_paused_at_creation = False");
  }
  check();
}

std::optional<Diagnostic> Settings::check(const KnownSetting& setting) try {
  using Type = KnownSetting::Type;
  if (setting.type == Type::WebserverConfig) {
    // Airflow too reads the file only for Flask-AppBuilder.
    if (text("core", "auth_manager").ends_with(".SimpleAuthManager")) return std::nullopt;
    const std::string file = text(setting.section, setting.key);
    return check_webserver_config(file.empty() ? home_ / "webserver_config.py" : Path(file));
  }
  const std::optional<Given> written = given(setting.section, setting.key);
  if (!written) return std::nullopt;
  // A `_cmd` is not run just to check a setting that accepts any text.
  if (written->form == Given::Form::Command && setting.type == Type::Text && !setting.accepted) return std::nullopt;
  const std::string value = value_of(*written);
  if (setting.type == Type::Database) database_file_ = database_beside(value, home_);
  const std::optional<Diagnostic> problem = check_value(setting, value);
  if (!problem) return std::nullopt;
  return blame(*written, problem->cause, problem->fix);
} catch (const Failure& failure) {
  return failure.diagnostic();
}

void Settings::check() {
  std::vector<Diagnostic> problems;
  std::vector<std::string> own_keys;
  database_file_ = home_ / "etesian.db";
  for (const KnownSetting& setting : known_settings()) {
    if (setting.section == "etesian") own_keys.emplace_back(setting.key);
    std::optional<Diagnostic> problem = check(setting);
    if (!problem) continue;
    if (setting.needed_for == Use::Any) problems.push_back(*problem);
    refusals_.push_back({&setting, std::move(*problem)});
  }
  for (const std::string& key : std::set(std::move(keys()["etesian"]))) {
    const std::optional<Given> written = given("etesian", key);
    if (written && !find_known_setting({"etesian", key})) {
      problems.push_back(blame(*written, "is not a setting", suggest(key, own_keys)));
    }
  }
  fail_with_all(std::move(problems));
}

void Settings::require_support(Use use) const {
  std::vector<Diagnostic> problems;
  for (const auto& [setting, problem] : refusals_) {
    const bool is_needed =
        setting->needed_for != Use::Celery
            ? setting->needed_for <= use
            : use == Use::Celery || (use >= Use::Service && text("core", "executor").ends_with("CeleryExecutor"));
    if (is_needed) problems.push_back(problem);
  }
  fail_with_all(std::move(problems));
}

std::optional<Diagnostic> Settings::database_refusal() const {
  for (const auto& [setting, problem] : refusals_) {
    if (setting->needed_for == Use::Database) return problem;
  }
  return std::nullopt;
}

Settings Settings::observed_by(Observer observer) const {
  Settings copy = *this;
  copy.observer_ = std::move(observer);
  return copy;
}

std::optional<Settings::Given> Settings::given(std::string_view section, std::string_view key) const {
  if (observer_) observer_(section, key);
  using enum Given::Form;
  constexpr std::pair<Given::Form, std::string_view> forms[] = {{Value, ""}, {Command, "_cmd"}, {Secret, "_secret"}};
  const std::string lower_section = lower(section);
  const std::string lower_key = lower(key);
  const std::vector<SettingName> names = every_name({lower_section, lower_key});
  const auto usable = std::span(forms).first(is_sensitive_setting(names.front()) ? std::size(forms) : 1);

  for (const SettingName name : names) {
    for (const auto& [form, suffix] : usable) {
      const std::string written = fmt::format("{}{}", name.key, suffix);
      const std::string variable = variable_for({name.section, written});
      const auto found = environment_.find(variable);
      // Tasks have this one empty, only to stop Apache Airflow: see process/airflow_command.hpp.
      if (found == environment_.end() || (written == "unit_test_mode" && found->second.empty())) continue;
      return Given{std::string(name.section), written, form, variable};
    }
  }
  for (const auto& [form, suffix] : usable) {
    for (const SettingName name : names) {
      const std::string written = fmt::format("{}{}", name.key, suffix);
      if (file_.find(name.section, written)) return Given{std::string(name.section), written, form};
    }
  }
  if (file_.find(section, lower_key)) return Given{std::string(section), lower_key, Value};
  return std::nullopt;
}

Diagnostic Settings::blame(const Given& given, std::string_view problem, std::string fix) const {
  const std::string name = fmt::format("[{}] {}", given.section, given.key);
  if (!given.variable.empty()) {
    return {.cause = fmt::format("{} ({}) {}", name, given.variable, problem), .fix = std::move(fix)};
  }
  return {.where = {file_.name(), file_.find(given.section, given.key)->line},
          .cause = fmt::format("{} {}", name, problem),
          .fix = std::move(fix)};
}

std::string Settings::value_of(const Given& given) const {
  if (given.form == Given::Form::Secret) {
    throw Failure(blame(given, "cannot come from a secrets backend",
                        "give the value itself, or a command that prints it in the _cmd form"));
  }
  const std::string written =
      given.variable.empty() ? file_.value(given.section, given.key).value() : environment_.at(given.variable);
  const bool is_command = given.form == Given::Form::Command;
  const Result<std::string> value =
      is_command ? output_of_command(written, environment_) : expand(written, environment_);
  if (!value) throw Failure(blame(given, "gives no value: " + value.error().cause, {}));
  return is_command ? std::string(trim(*value)) : *value;
}

std::optional<std::string> Settings::find(std::string_view section, std::string_view key) const {
  if (const std::optional<Given> written = given(section, key)) return value_of(*written);
  const KnownSetting* setting = find_known_setting(every_name({lower(section), lower(key)}).front());
  if (!setting || !setting->fallback) return std::nullopt;
  constexpr std::string_view mark = "{home}";
  std::string value = setting->fallback;
  if (const size_t at = value.find(mark); at != std::string::npos) value.replace(at, mark.size(), home_.string());
  return value;
}

std::string Settings::source(std::string_view section, std::string_view key) const {
  const std::optional<Given> written = given(section, key);
  if (!written) return "default";
  if (written->form == Given::Form::Command) return "cmd";
  return written->variable.empty() ? "airflow.cfg" : "env var";
}

std::map<std::string, std::set<std::string>> Settings::keys() const {
  std::map<std::string, std::set<std::string>> found;
  const auto add = [&](const std::string& section, std::string_view key) {
    const std::string_view stem = key.substr(0, key.rfind('_'));
    found[section].emplace(key.ends_with("_cmd") && is_sensitive_setting({section, stem}) ? stem : key);
  };
  for (const KnownSetting& setting : known_settings()) {
    if (setting.fallback) add(std::string(setting.section), setting.key);
  }
  for (const auto& [section, entries] : file_.sections()) {
    found.try_emplace(section);
    for (const auto& [key, entry] : entries) add(section, key);
  }
  for (const auto& [variable, value] : environment_) {
    const size_t middle = variable.find("__", variable_prefix.size());
    if (!variable.starts_with(variable_prefix) || middle == std::string::npos || variable != upper(variable)) continue;
    add(lower(variable.substr(variable_prefix.size(), middle - variable_prefix.size())),
        lower(variable.substr(middle + 2)));
  }
  return found;
}

std::optional<std::map<std::string, std::string>> Settings::section(std::string_view name) const {
  const auto all = keys();
  const auto names = all.find(std::string(name));
  if (names == all.end()) return std::nullopt;
  std::map<std::string, std::string> values;
  for (const std::string& key : names->second) values.emplace(key, text(name, key));
  return values;
}

bool Settings::is_set(std::string_view section, std::string_view key) const { return given(section, key).has_value(); }

std::string Settings::text(std::string_view section, std::string_view key) const {
  return find(section, key).value_or("");
}

std::string Settings::valid_text(std::string_view section, std::string_view key) const {
  for (const auto& [setting, problem] : refusals_) {
    if (setting->section == section && setting->key == key) throw Failure(problem);
  }
  return text(section, key);
}

long long Settings::integer(std::string_view section, std::string_view key) const {
  return checked(parse_whole_number(valid_text(section, key)));
}

bool Settings::flag(std::string_view section, std::string_view key) const {
  return checked(parse_flag(valid_text(section, key)));
}

bool Settings::dialect_flag(int dialect, const char* name) const {
  static const Json table = Json::parse(dialect_table);
  const std::string number = std::to_string(dialect);
  auto keys = table.at(name).at("settings").at(number).get<std::vector<std::string>>();
  std::erase_if(keys, [&](const std::string& key) { return text("scheduler", key).empty(); });
  if (keys.empty()) return table.at(name).at(number);
  return std::ranges::any_of(keys, [&](const std::string& key) { return flag("scheduler", key); });
}

Duration Settings::seconds(std::string_view section, std::string_view key) const {
  return from_seconds(checked(parse_number(valid_text(section, key))));
}

Path Settings::path(std::string_view section, std::string_view key) const { return absolute_path(text(section, key)); }

TimeZone Settings::default_time_zone() const {
  const std::string name = text("core", "default_timezone");
  return name == "system" ? system_time_zone(environment_) : find_time_zone(name).value();
}

Path Settings::database_file() const { return database_file_; }

}  // namespace etesian
