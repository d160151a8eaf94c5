#include <fnmatch.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "check/checks.hpp"
#include "check/wording.hpp"

// unknown-external-dag and unknown-external-task.
namespace etesian::check {
namespace {

/// Whether a Python file works out a DAG's id, as against spelling it.
bool computes_ids(std::string text) {
  std::erase_if(text, [](unsigned char letter) { return std::isspace(letter) != 0; });
  for (const std::string_view opening : {"DAG(", "@dag("}) {
    for (size_t at = 0; (at = text.find(opening, at)) != std::string::npos;) {
      std::string_view rest = std::string_view(text).substr(at += opening.size());
      const size_t keyword = rest.find("dag_id=");
      const bool is_literal = rest.starts_with('"') || rest.starts_with('\'');
      if (!is_literal && keyword == std::string_view::npos && opening == "@dag(") continue;
      if (!is_literal && keyword != std::string_view::npos) rest.remove_prefix(keyword + 7);
      const size_t end = rest.starts_with('"') || rest.starts_with('\'') ? rest.find(rest.front(), 1) : 0;
      if (end == 0 || end >= rest.size() - 1 || (rest[end + 1] != ',' && rest[end + 1] != ')')) return true;
    }
  }
  return text.find("globals()") != std::string::npos;
}

/// The files that gave no DAGs, or not all, but might once they load.
class Unloaded {
 public:
  explicit Unloaded(const Project& project) {
    for (const SourceFile& file : project.files) {
      if (file.errors.empty()) continue;
      const Result<std::string> text = read_text_file(file.path);
      const bool is_opaque = !text || file.path.ends_with(".zip") || computes_ids(*text);
      broken_.push_back({&file, text ? *text : "", is_opaque});
    }
  }

  [[nodiscard]] const SourceFile* may_define(const std::string& dag_id) const {
    const auto names_it = [&](const Broken& one) {
      return std::ranges::count(one.file->dag_ids, dag_id) > 0 || Path(one.file->path).stem() == dag_id ||
             one.text.find(dag_id) != std::string::npos;
    };
    auto found = std::ranges::find_if(broken_, names_it);
    if (found == broken_.end()) found = std::ranges::find_if(broken_, &Broken::is_opaque);
    return found == broken_.end() ? nullptr : found->file;
  }

 private:
  struct Broken {
    const SourceFile* file;
    std::string text;
    bool is_opaque;
  };
  std::vector<Broken> broken_;
};

/// "sensor 'wait' waits for".
std::string who_wants(const Task& task, const ExternalRef& ref) {
  constexpr std::array roles{"sensor", "task", "marker"};
  constexpr std::array verbs{"waits for", "triggers", "points at"};
  const auto kind = static_cast<size_t>(ref.kind);
  return fmt::format("{} '{}' {}", roles.at(kind), task.task_id, verbs.at(kind));
}

class References {
 public:
  References(const Project& project, Findings& findings) : project_(project), findings_(findings), unloaded_(project) {
    for (const auto& entry : project.dags) dag_ids_.push_back(entry.first);
  }

  void examine(const Subject& subject, const Task& task, const ExternalRef& ref) {
    const Subject* target = project_.find(ref.dag_id);
    if (target == nullptr) return report_dag(subject, task, ref);
    const Dag& dag = *target->dag;
    const auto report = [&](const char* noun, const std::string& id, std::string fix) {
      findings_.push_back(finding_at(
          {*subject.dag, &task}, Code::UnknownExternalTask, error_if(!subject.of(task).changes_target),
          fmt::format("{} {} '{}' of DAG '{}', which has no such {}", who_wants(task, ref), noun, id, dag.dag_id, noun),
          std::move(fix)));
    };
    const Names groups = dag.group_ids();
    for (const std::string& id : ref.task_ids) {
      if (is_template(id) || dag.find(id) != nullptr) continue;
      const bool is_group = ref.kind == ExternalKind::Sensor && std::ranges::count(groups, id) > 0;
      report("task", id,
             is_group ? fmt::format("that is a task group: use external_task_group_id='{}'", id)
                      : choose_among(id, dag.task_ids(), "task"));
    }
    if (!ref.group_id || is_template(*ref.group_id) || std::ranges::count(groups, *ref.group_id) > 0) return;
    report("task group", *ref.group_id,
           dag.find(*ref.group_id) != nullptr ? fmt::format("that is a task: use external_task_id='{}'", *ref.group_id)
                                              : choose_among(*ref.group_id, groups, "task group"));
  }

 private:
  static std::string choose_among(const std::string& missing, const Names& ids, const char* noun) {
    if (std::string nearest = suggest_id(missing, ids); !nearest.empty()) return nearest;
    if (ids.empty()) return fmt::format("that DAG has no {}s: leave the id out to wait for its whole run", noun);
    return fmt::format("use one of its {}s: {}", noun, listed(ids, "or"));
  }

  [[nodiscard]] bool is_accounted_for(const std::string& dag_id) const {
    const auto matches = [&](const std::string& pattern) { return fnmatch(pattern.c_str(), dag_id.c_str(), 0) == 0; };
    const auto is_on_its_way = [&](const SourceFile& file) {
      return file.is_pending || (file.errors.empty() && std::ranges::count(file.dag_ids, dag_id) > 0);
    };
    return std::ranges::any_of(project_.external_dags, matches) || std::ranges::any_of(project_.files, is_on_its_way);
  }

  void report_dag(const Subject& subject, const Task& task, const ExternalRef& ref) {
    if (is_accounted_for(ref.dag_id)) return;
    const SourceFile* broken = unloaded_.may_define(ref.dag_id);
    const std::string nearest = suggest_id(ref.dag_id, dag_ids_);
    std::string problem = "does not exist";
    std::string fix = fmt::format("{} it lives elsewhere, list it in {}",
                                  nearest.empty() ? "correct the id; if" : nearest + " If", external_dags_file);
    if (broken != nullptr) {
      problem = "is not among the DAGs that loaded";
      fix = fmt::format("first mend {}, which may define it", Path(broken->path).filename().string());
    } else if (!project_.is_whole_folder) {
      problem = "is not in this file";
      fix = "check the whole dags folder";
    }
    const bool is_certain = broken == nullptr && project_.is_whole_folder && !subject.of(task).changes_target;
    findings_.push_back(finding_at({*subject.dag, &task}, Code::UnknownExternalDag, error_if(is_certain),
                                   fmt::format("{} DAG '{}', which {}", who_wants(task, ref), ref.dag_id, problem),
                                   std::move(fix)));
  }

  const Project& project_;
  Findings& findings_;
  Unloaded unloaded_;
  Names dag_ids_;
};

}  // namespace

void check_external_references(const Project& project, Findings& findings) {
  References references(project, findings);
  for (const auto& [dag_id, subject] : project.dags) {
    for (const Task& task : subject.dag->tasks) {
      const std::optional<ExternalRef>& ref = subject.of(task).external;
      if (ref && !is_template(ref->dag_id)) references.examine(subject, task, *ref);
    }
  }
}

}  // namespace etesian::check
