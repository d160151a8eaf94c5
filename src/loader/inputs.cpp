#include "loader/inputs.hpp"

#include <sys/stat.h>

#include "base/text.hpp"
#include "loader/discovery.hpp"
#include "process/file_digests.hpp"
#include "process/python.hpp"
#include "protocol/methods.hpp"

namespace etesian {
namespace {

std::string stamp_content(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return {};
  if (!S_ISDIR(status.st_mode)) return stamp_of_file(status);
  // A folder's own times change whenever Python writes its cache. An import that sees them is volatile.
  std::set<std::string> names;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(path, ignored)) {
    // os.walk and glob tell folders from files by the listing alone.
    names.insert(entry.path().filename().string() + (entry.is_directory(ignored) ? "/" : ""));
  }
  names.erase("__pycache__/");
  return digest(fmt::format("{}", fmt::join(names, "/")));
}

/// Two releases that a link is swapped between may hold the same names.
std::string stamp_path(const std::string& path) {
  std::error_code no_link;
  return std::filesystem::read_symlink(path, no_link).string() + stamp_content(path);
}

std::string stamp_scripts(const Path& file, const Settings& settings) {
  const std::vector<Path> scripts = loader_scripts_for(file, settings);
  return digest(to_text(Json::array({scripts, !scripts.empty() && is_found_beside(file, scripts.front(), settings)})));
}

/// Its stamp cannot change while this process lives.
bool is_fixed(const std::string& name) {
  return name.starts_with("env:") || name.starts_with(R"(ask:{"method":"setting.)");
}

}  // namespace

std::string Inputs::for_request(Json request) {
  request.erase("op");
  request.erase("number");
  return "ask:" + to_text(request);
}

std::string Inputs::for_setting(std::string_view section, std::string_view key) {
  return for_request(request::to_message(request::SettingGet{std::string(section), std::string(key)}));
}

std::string Inputs::stamp(const std::string& name) {
  const std::string_view kind = std::string_view(name).substr(0, name.find(':'));
  const std::string subject = name.substr(kind.size() + 1);
  if (kind == "path") return stamp_path(subject);
  if (kind == "ask") return stamp_of(name, requests_.answer(Json::parse(subject)));
  if (name == unimported) return airflow_history_ != nullptr ? airflow_history_->stamp() : "";
  if (kind == "owner") return owner_of(subject, store_).value_or("");
  if (kind == "day") return to_iso(clock_now(), find_time_zone(subject).value()).substr(0, 10);
  if (kind == "scripts") return stamp_scripts(subject, settings_);
  if (std::error_code removed; kind == "cwd") return digest(std::filesystem::current_path(removed).string());
  if (kind == "env") {
    const auto found = settings_.environment().find(subject);
    return found == settings_.environment().end() ? "" : digest(found->second);
  }
  if (kind == "dialect") {
    try {
      if (const auto chosen = explicit_dialect(subject, settings_)) return std::to_string(*chosen);
      return fmt::format("default {}", default_dialect(subject, settings_).value_or(0));
    } catch (const Failure& failure) {
      return failure.what();
    }
  }
  const auto& [policies, plugins] = packaged_hooks(settings_);
  if (name == plugin_packages) {
    std::set<std::string> names;
    for (const Path& package : plugins) names.insert(package.filename().string());
    return fmt::format("{}", fmt::join(names, " "));
  }
  Json parts = Json::array({policies, plugins, stamp_path(own_executable()), installed_python(settings_),
                            stamp_path("/etc/localtime"), settings_.path("core", "dags_folder"),
                            settings_.path("core", "plugins_folder")});
  // Python and libc read these where no tracker sees it.
  for (const char* variable : {"PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE", "TZ"}) {
    parts.push_back(stamp(for_environment(variable)));
  }
  return digest(to_text(parts));
}

Secrets Inputs::secrets() const {
  Secrets all;
  for (const auto& entry : secrets_) all.insert(all.end(), entry.second.begin(), entry.second.end());
  return all;
}

std::string Inputs::stamp_of(const std::string& name, const Reply& reply) {
  if (!reply.secrets.empty()) secrets_[name] = reply.secrets;
  return digest(to_text(reply.message));
}

void Inputs::set_surroundings_apart(DagFile& file) {
  const std::string own = for_path(file.path);
  const auto is_shared = [&](const Stamps::value_type& input) {
    const auto& [name, stamp] = input;
    return is_fixed(name) || name == installation || name == unimported ||
           (name.starts_with("path:") && stamp.empty() && name != own);
  };
  Stamps shared;
  std::ranges::copy_if(file.inputs, std::inserter(shared, shared.end()), is_shared);
  std::erase_if(file.inputs, is_shared);
  file.surroundings = to_text(shared);
}

bool Inputs::all_hold(const Stamps& inputs, Memo& memo) {
  return std::ranges::all_of(inputs, [&](const auto& input) {
    const std::string& name = input.first;
    auto& known = is_fixed(name) ? fixed_ : memo.stamps;
    auto found = known.find(name);
    if (found == known.end()) found = known.emplace(name, stamp(name)).first;
    return found->second == input.second;
  });
}

bool Inputs::still_hold(const DagFile& file, Memo& memo) {
  auto verdict = memo.surroundings.find(file.surroundings);
  if (verdict == memo.surroundings.end()) {
    constexpr size_t most_parsed = 64;
    if (parsed_.size() > most_parsed) parsed_.clear();
    auto parsed = parsed_.find(file.surroundings);
    if (parsed == parsed_.end())
      parsed = parsed_.emplace(file.surroundings, Json::parse(file.surroundings).get<Stamps>()).first;
    verdict = memo.surroundings.emplace(file.surroundings, all_hold(parsed->second, memo)).first;
  }
  return verdict->second && all_hold(file.inputs, memo);
}

std::optional<std::string> owner_of(const std::string& dag_id, Store& store) {
  const std::optional<DagStatus> status = store.dag_status(dag_id);
  const std::optional<DagFile> file = status ? store.dag_file(status->file) : std::nullopt;
  if (!file || std::ranges::count(file->dag_ids, dag_id) == 0) return std::nullopt;
  return file->path;
}

bool changed_since(const Path& file, Instant when) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) return false;
  const Instant changed(std::chrono::seconds(status.st_ctim.tv_sec) + Duration(status.st_ctim.tv_nsec / 1000));
  // Files are stamped by a clock that ticks coarsely. One far in the future has a wrong time, not a new one.
  return changed > when - std::chrono::milliseconds(10) && changed < clock_now() + std::chrono::seconds(1);
}

}  // namespace etesian
