#include "loader/discovery.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <unordered_map>

#include "base/names.hpp"
#include "base/text.hpp"
#include "config/code_root.hpp"
#include "loader/front_end.hpp"
#include "loader/ignore_rules.hpp"
#include "loader/stray_files.hpp"

namespace etesian {
namespace {

/// What a glance at a file's text shows.
struct Glance {
  bool mentions_dags = true;
  bool has_removed_names = false;
  bool is_loader_script = false;
  bool has_new_names = false;
};

Glance glance_at(const Path& file, const struct stat& status) {
  const Path usual = with_lower_case_extension(file);
  const FrontEnd* front_end = front_end_for_name(usual);
  if (front_end == nullptr && usual.extension() != ".py") {
    const bool is_program = (status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0 && front_end_for(file) != nullptr;
    return {.mentions_dags = is_program || is_zip_of_python(file)};
  }
  const Result<std::string> content = read_text_file(file);
  // The import will say why it can't be read.
  if (!content) return {};
  if (front_end != nullptr) return {.mentions_dags = front_end->claims(usual, *content)};
  std::string text = lower(*content);
  // UTF-16 is a candidate too, so that the user learns why it does not load.
  std::erase(text, '\0');
  const auto has = [&](std::string_view word) { return text.find(word) != std::string::npos; };
  constexpr std::string_view removed[] = {"schedule_interval=",
                                          "schedule_interval =",
                                          "provide_context=",
                                          "airflow.contrib",
                                          "airflow.operators.dummy",
                                          "bash_operator import",
                                          "python_operator import",
                                          "dates import days_ago",
                                          "{{ execution_date",
                                          "{{ prev_ds",
                                          "{{ next_ds",
                                          "{{ yesterday_ds"};
  const bool loads_yaml = has("dagfactory") && (has("load_yaml_dags") || has("generate_dags"));
  return {loads_yaml || (has("airflow") && (has("dag") || has("asset"))),
          has("airflow") && std::ranges::any_of(removed, has), loads_yaml, has("airflow.sdk")};
}

/// Remembers glances from one walk to the next, for as long as a file is there and unchanged.
class GlanceCache {
 public:
  void start_walk() { earlier_ = std::exchange(current_, {}); }

  Glance of(const Path& file, const struct stat& status) {
    const Stamp stamp = {status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    if (auto remembered = earlier_.extract(file.native())) current_.insert(std::move(remembered));
    const auto found = current_.find(file.native());
    if (found != current_.end() && found->second.first == stamp) return found->second.second;
    // File times are coarse, so a file that has only just changed could change again and keep its stamp.
    const bool settled = clock_now().time_since_epoch() > std::chrono::seconds(status.st_ctim.tv_sec + 2);
    const Glance glance = glance_at(file, status);
    if (settled) current_[file.native()] = {stamp, glance};
    return glance;
  }

 private:
  using Stamp = std::tuple<ino_t, off_t, time_t, long>;
  std::unordered_map<std::string, std::pair<Stamp, Glance>> earlier_, current_;
};

struct FolderToWalk {
  Path path;
  /// From the top of the walk, with a slash at the end; "" for the top.
  std::string relative;
  IgnoreRules rules;
  /// That of the nearest ignore file above.
  std::optional<IgnoreSyntax> syntax;
};

class FolderWalk {
 public:
  FolderWalk(const Settings& settings, bool safe_mode, GlanceCache& glances)
      : settings_(settings), safe_mode_(safe_mode), glances_(glances) {}

  Discovery run(FolderToWalk top) {
    pending_.push_back(std::move(top));
    while (!pending_.empty()) {
      FolderToWalk folder = std::move(pending_.front());
      pending_.pop_front();
      if (!is_first_visit(folder.path)) continue;
      found_.folders.push_back(folder.path);
      apply_ignore_file(folder);
      for (const auto& entry : entries_of(folder.path)) examine(entry, folder);
    }
    report_misnamed_files();
    std::ranges::sort(found_.files, {}, &Path::native);
    std::ranges::sort(found_.folders, {}, &Path::native);
    return std::move(found_);
  }

  [[nodiscard]] const std::set<Path>& scripts() const { return scripts_; }

 private:
  bool is_first_visit(const Path& folder) {
    struct stat status {};
    if (::stat(folder.c_str(), &status) != 0) return false;
    const auto [first, is_new] = visited_.try_emplace({status.st_dev, status.st_ino}, folder);
    if (!is_new) {
      found_.errors.push_back({{folder},
                               fmt::format("this leads back to {}, which is read only once", first->second.string()),
                               "remove the link, or name it in .airflowignore"});
    }
    return is_new;
  }

  std::vector<std::filesystem::directory_entry> entries_of(const Path& folder) {
    std::vector<std::filesystem::directory_entry> entries;
    std::error_code error;
    for (std::filesystem::directory_iterator next(folder, error); !error && next != end(next); next.increment(error)) {
      entries.push_back(*next);
    }
    if (error && error != std::errc::no_such_file_or_directory) {
      found_.errors.push_back(
          {{folder}, "cannot read the folder: " + error.message(), "make it readable, or name it in .airflowignore"});
    }
    std::ranges::sort(entries, {}, [](const auto& entry) -> const std::string& { return entry.path().native(); });
    return entries;
  }

  void examine(const std::filesystem::directory_entry& entry, const FolderToWalk& folder) {
    const Path& path = entry.path();
    struct stat status {};
    const std::string relative = folder.relative + path.filename().native();
    const Path usual = with_lower_case_extension(path);
    const bool is_python = usual.extension() == ".py";
    const FrontEnd* front_end = front_end_for_name(usual);
    const bool is_named = is_python || front_end != nullptr || usual.extension() == ".zip";
    if (::stat(path.c_str(), &status) != 0) {
      // Otherwise it has just gone, or is an editor's lock.
      std::error_code gone;
      const bool is_broken_link = is_named && entry.is_symlink(gone) && !path.filename().native().starts_with('.');
      if (is_broken_link && !folder.rules.ignores(relative, found_.errors)) {
        found_.errors.push_back(
            {{path}, "this link leads to no file", "mend or remove it, or name it in .airflowignore"});
      }
      return;
    }
    if (S_ISDIR(status.st_mode)) {
      if (folder.rules.ignores(relative + '/', found_.errors)) return;
      // Links come last, so that a folder with two paths is known by its real one.
      std::error_code gone;
      pending_.insert(entry.is_symlink(gone) ? pending_.end() : pending_.begin(),
                      {path, relative + '/', folder.rules, folder.syntax});
      return;
    }
    if (!S_ISREG(status.st_mode) || folder.rules.ignores(relative, found_.errors) || disputed_.contains(path)) return;
    if (auto refusal = refuse_if_oversized(path, status.st_size); refusal && (is_python || front_end != nullptr)) {
      refusal->fix += ", and name that in .airflowignore";
      return found_.errors.push_back(std::move(*refusal));
    }
    const bool is_sifted = !is_named || (front_end != nullptr ? front_end->claims != nullptr : is_python);
    const Glance glance = is_sifted ? glances_.of(path, status) : Glance{};
    if (usual != path && (is_python || front_end != nullptr)) {
      if (glance.mentions_dags || (!is_python && path.stem() == "defaults")) misnamed_.push_back(path);
      return;
    }
    saw_removed_names_ = saw_removed_names_ || glance.has_removed_names;
    saw_new_names_ = saw_new_names_ || glance.has_new_names;
    if (glance.is_loader_script) scripts_.insert(path);
    if (glance.mentions_dags || (is_python && !safe_mode_)) found_.files.push_back(path);
  }

  /// Neither Airflow nor dag-factory reads `sales.PY` or `sales.YML`, unless a loader script names it.
  void report_misnamed_files() {
    for (const Path& file : misnamed_) {
      const auto names_it = [&](const Path& script) {
        const Result<std::string> text = read_text_file(script);
        return text && text->find(file.filename().native()) != std::string::npos;
      };
      if (std::ranges::any_of(scripts_, names_it)) continue;
      found_.errors.push_back({{file},
                               "the file is not read, since its extension is not in lower case",
                               fmt::format("rename it to {}, or name it in .airflowignore",
                                           with_lower_case_extension(file).filename().string())});
    }
  }

  void apply_ignore_file(FolderToWalk& folder) {
    const Path file = folder.path / ".airflowignore";
    if (std::error_code absent; !is_regular_file(file, absent)) return;
    const Result<std::vector<IgnorePattern>> patterns = read_ignore_file(file);
    if (!patterns) {
      found_.errors.push_back(patterns.error());
    } else if (!patterns->empty()) {
      const IgnoreSyntax syntax = syntax_for(*patterns, folder);
      folder.syntax = syntax;
      folder.rules.add(*patterns, syntax, folder.relative, found_.errors);
    }
  }

  IgnoreSyntax syntax_for(const std::vector<IgnorePattern>& patterns, const FolderToWalk& folder) {
    if (const auto chosen = settings_.find("core", "dag_ignore_file_syntax"); chosen && !chosen->empty()) {
      return parse_name<IgnoreSyntax>(lower(*chosen)).value();
    }
    try {
      if (const auto dialect = explicit_dialect(folder.path, settings_)) {
        return *dialect == 2 ? IgnoreSyntax::Regexp : IgnoreSyntax::Glob;
      }
    } catch (const Failure& failure) {
      if (std::ranges::count(found_.errors, failure.diagnostic()) == 0) found_.errors.push_back(failure.diagnostic());
    }
    if (const auto evident = evident_syntax(patterns)) return *evident;
    if (folder.syntax) return *folder.syntax;

    // Go by which Airflow the DAG files are written for. Those that globs would ignore may be old, so don't count.
    FolderWalk trial(settings_, true, glances_);
    const Discovery as_globs = trial.run({folder.path, folder.relative, folder.rules, IgnoreSyntax::Glob});
    if (trial.saw_removed_names_) return IgnoreSyntax::Regexp;
    if (!trial.saw_new_names_) set_aside_disputed_files(folder, as_globs);
    return IgnoreSyntax::Glob;
  }

  /// With nothing to show the syntax, a file that only one of them ignores is not loaded, and the user is asked.
  void set_aside_disputed_files(const FolderToWalk& folder, const Discovery& as_globs) {
    const Discovery as_regexps =
        FolderWalk(settings_, true, glances_).run({folder.path, folder.relative, folder.rules, IgnoreSyntax::Regexp});
    const Path ignore_file = folder.path / ".airflowignore";
    const auto is_bad_pattern = [&](const Diagnostic& error) { return error.where.file == ignore_file; };
    if (std::ranges::any_of(as_regexps.errors, is_bad_pattern)) return;
    std::vector<Path> disputed;
    std::ranges::set_symmetric_difference(as_globs.files, as_regexps.files, std::back_inserter(disputed), {},
                                          &Path::native, &Path::native);
    for (const Path& file : disputed) {
      disputed_.insert(file);
      found_.errors.push_back(
          {{file},
           fmt::format("the file is not read: Airflow 2 and 3 disagree on whether {} ignores it", ignore_file.string()),
           "set [core] dag_ignore_file_syntax to regexp, as in Airflow 2, or to glob, as in 3"});
    }
  }

  const Settings& settings_;
  bool safe_mode_;
  GlanceCache& glances_;
  std::deque<FolderToWalk> pending_;
  std::map<std::pair<dev_t, ino_t>, Path> visited_;
  bool saw_removed_names_ = false, saw_new_names_ = false;
  std::set<Path> disputed_;
  std::vector<Path> misnamed_;
  Discovery found_;
  std::set<Path> scripts_;
};

/// What is kept of a folder's last walk.
struct WalkedFolder {
  GlanceCache glances;
  std::vector<Path> scripts;
  /// Without links, and only if there are scripts.
  std::set<Path> files;
  Instant at;
};

std::mutex one_walk_at_a_time;
std::map<Path, WalkedFolder> walked_folders;
/// The file that the last search was for, if it was for one alone.
Path lone_file;

Discovery walk_folder(const Path& folder, const Settings& settings, bool safe_mode) {
  WalkedFolder& walked = walked_folders[folder];
  walked.at = clock_now();
  walked.glances.start_walk();
  FolderWalk walk(settings, safe_mode, walked.glances);
  Discovery found = walk.run({.path = folder});
  walked.scripts = {walk.scripts().begin(), walk.scripts().end()};
  walked.files.clear();
  if (walked.scripts.empty()) return found;
  std::error_code gone;
  for (const Path& file : found.files) walked.files.insert(canonical(file, gone));
  return found;
}

const WalkedFolder* walk_that_has(const Path& file, const Settings& settings) {
  const auto has_it = [&](const Path& folder) { return file.native().starts_with((folder / "").native()); };
  if (const Path dags_folder = code_root(file, settings); has_it(dags_folder)) {
    if (!walked_folders.contains(dags_folder)) walk_folder(dags_folder, settings, true);
    return &walked_folders[dags_folder];
  }
  const auto found = std::ranges::find_if(walked_folders, [&](const auto& walked) { return has_it(walked.first); });
  return found == walked_folders.end() ? nullptr : &found->second;
}

int read_dialect_file(const Path& file) {
  const std::string content = read_text_file(file).value();
  const std::string_view dialect = trim(content);
  if (dialect == "2" || dialect == "3") return dialect == "2" ? 2 : 3;
  throw Failure(Diagnostic{{file, 1},
                           "the file holds something other than 2 or 3",
                           "write only 2 (for Airflow 1.10 or 2) or 3 in it, and save it as UTF-8"});
}

std::optional<int> nearest_dialect_file(std::string_view name, const Path& file, const Settings& settings) {
  const Path dags_folder = code_root(file, settings);
  std::error_code absent;
  for (Path at = absolute(file, absent).lexically_normal(); !at.empty(); at = at.parent_path()) {
    if (is_regular_file(at / name, absent)) return read_dialect_file(at / name);
    if (equivalent(at, dags_folder, absent) || !at.has_relative_path()) break;
  }
  return std::nullopt;
}

}  // namespace

Discovery discover_dag_files(const Path& folder, const Settings& settings, std::optional<bool> safe_mode) {
  if (!safe_mode) safe_mode = settings.flag("core", "dag_discovery_safe_mode");
  const std::scoped_lock lock(one_walk_at_a_time);
  std::error_code absent;
  lone_file = is_regular_file(folder, absent) ? folder : Path();
  return lone_file.empty() ? walk_folder(folder, settings, *safe_mode) : Discovery{.files = {folder}};
}

void refresh_loader_scripts(const Path& root, const Settings& settings) {
  const std::scoped_lock lock(one_walk_at_a_time);
  const auto walked = walked_folders.find(root);
  if (walked == walked_folders.end() || clock_now() < walked->second.at + std::chrono::seconds(2)) return;
  walk_folder(walked->first, settings, true);
}

std::vector<Path> loader_scripts_for(const Path& file, const Settings& settings) {
  const std::scoped_lock lock(one_walk_at_a_time);
  const WalkedFolder* walked = walk_that_has(file, settings);
  return walked != nullptr ? walked->scripts : std::vector<Path>{};
}

bool is_found_beside(const Path& yaml_file, const Path& script, const Settings& settings) {
  const std::scoped_lock lock(one_walk_at_a_time);
  const WalkedFolder* walked = script == lone_file ? nullptr : walk_that_has(script, settings);
  std::error_code gone;
  return walked != nullptr && std::ranges::count(walked->scripts, script) > 0 &&
         walked->files.contains(canonical(yaml_file, gone));
}

std::optional<int> explicit_dialect(const Path& file, const Settings& settings) {
  if (const auto written = nearest_dialect_file(".etesian-dialect", file, settings)) return written;
  const std::string chosen = settings.text("etesian", "dialect");
  if (chosen == "2" || chosen == "3") return chosen == "2" ? 2 : 3;
  return std::nullopt;
}

std::optional<int> default_dialect(const Path& file, const Settings& settings) {
  return nearest_dialect_file(default_dialect_file, file, settings);
}

}  // namespace etesian
