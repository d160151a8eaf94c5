#pragma once

#include <map>

#include "check/facts.hpp"
#include "dag/finding.hpp"

namespace etesian::check {

/// A DAG that is checked.
struct Subject {
  DagPtr dag;
  DagFacts facts;

  [[nodiscard]] const TaskFacts& of(const Task& task) const { return facts.tasks[position(task)]; }
  [[nodiscard]] int position(const Task& task) const { return static_cast<int>(&task - dag->tasks.data()); }
};

struct SourceFile {
  std::string path;
  /// The DAGs that the file defines, or defined before it stopped loading.
  Names dag_ids;
  std::vector<Diagnostic> errors, warnings;
  /// It has yet to be loaded.
  bool is_pending = false;
};

/// Everything that the checks see, apart from the text of the files.
struct Project {
  std::map<std::string, Subject> dags;
  std::vector<SourceFile> files;
  /// Slots by name; -1 is unlimited.
  std::map<std::string, int> pools;
  /// If not, a pool that is not listed may exist where the DAGs run.
  bool knows_every_pool = false;
  /// If not, only part of a dags folder was loaded.
  bool is_whole_folder = true;
  /// Shell patterns for the ids of DAGs that live elsewhere.
  Names external_dags;
  Instant now;

  [[nodiscard]] const Subject* find(const std::string& dag_id) const {
    const auto found = dags.find(dag_id);
    return found == dags.end() ? nullptr : &found->second;
  }
};

/// The file in a dags folder that lists the DAGs that live elsewhere.
constexpr const char* external_dags_file = ".etesian-external-dags";

/// The patterns in that file's text.
[[nodiscard]] Names read_external_dags(std::string_view text);

struct Report {
  /// By file and line.
  Findings findings;
  /// How many more were silenced at their line.
  int silenced = 0;
};

[[nodiscard]] Report check_project(const Project& project);

}  // namespace etesian::check
