#pragma once

#include "check/relations.hpp"

// The `facts` members of docs/dag-document.md: what only a front end can see, and only the checks read.
namespace etesian::check {

constexpr const char* return_key = "return_value";

/// An XCom that a task reads.
struct Pull {
  std::string task_id;
  std::string key = return_key;
  /// A member that is read from the value, such as "id" in `xcom_pull("a")["id"]`.
  std::optional<std::string> field;
  /// The pull may never be executed, or it has a default, so a missing XCom need not be a mistake.
  bool unsure = false;
  /// It may find the XCom of another run.
  bool any_run = false;
};
BOOST_DESCRIBE_STRUCT(Pull, (), (task_id, key, field, unsure, any_run))

/// The declared type of a task's result.
struct Output {
  std::string type;
  Names keys;
  /// What else may be read of it, such as a dataclass's properties.
  Names members;
  /// Each key is pushed as an XCom too.
  bool spread = false;
  /// `more_keys`: the task's code also pushes other XComs. `unsure`: it could, but we cannot tell whether it does.
  bool more_keys = false, unsure = false;
};
BOOST_DESCRIBE_STRUCT(Output, (), (type, keys, members, spread, more_keys, unsure))

enum class FaultKind { Syntax, Filter, Test, File, Include };
constexpr auto names_of(FaultKind) {
  return std::to_array<std::string_view>({"syntax", "filter", "test", "file", "include"});
}

struct TemplateFault {
  FaultKind kind = FaultKind::Syntax;
  /// Jinja's complaint, or the name of what is missing.
  std::string what;
  /// The line within the template; 0 if the template is a single line.
  int line = 0;
  /// The folders that were searched, or the filters or tests that there are.
  Names known;
  bool unsure = false;
};
BOOST_DESCRIBE_STRUCT(TemplateFault, (), (kind, what, line, known, unsure))

/// One template field. A front end gives either its `text`, for the engine to parse, or the members after that.
struct TemplateUse {
  std::string field;
  /// The file that the template is in, if it is known to be in one.
  std::optional<std::string> file;
  std::optional<std::string> text;
  /// The names that every rendering reads, and those that some may.
  Names names, unsure_names;
  std::vector<Pull> pulls;
  std::vector<TemplateFault> faults;
};
BOOST_DESCRIBE_STRUCT(TemplateUse, (), (field, file, text, names, unsure_names, pulls, faults))

struct BadCallback {
  std::string argument, name, signature;
};
BOOST_DESCRIBE_STRUCT(BadCallback, (), (argument, name, signature))

struct Unsupported {
  std::string cause, fix;
  /// The task fails whenever it runs.
  bool is_certain = false;
};
BOOST_DESCRIBE_STRUCT(Unsupported, (), (cause, fix, is_certain))

struct TaskFacts {
  std::optional<std::vector<Names>> choices;
  /// A branch that builds a list, and so may follow any of its children together.
  bool chooses_several = false;
  /// It can skip itself, or others in some way that `skips` doesn't describe.
  bool may_skip = false;
  /// Its class may change `external` while it runs.
  bool changes_target = false;
  bool moving_start_date = false;
  std::vector<Pull> pulls;
  std::optional<Output> output;
  std::vector<TemplateUse> templates;
  std::vector<BadCallback> bad_callbacks;
  std::vector<Unsupported> unsupported;

  // Filled in by read_facts.
  Skips skips = Skips::Nothing;
  std::optional<ExternalRef> external;
};
BOOST_DESCRIBE_STRUCT(TaskFacts, (),
                      (choices, chooses_several, may_skip, changes_target, moving_start_date, pulls, output, templates,
                       bad_callbacks, unsupported))

struct UnusedDefault {
  std::string key;
  std::optional<std::string> near, group;
  bool dag_setting = false;
};
BOOST_DESCRIBE_STRUCT(UnusedDefault, (), (key, near, group, dag_setting))

struct DagFacts {
  std::vector<UnusedDefault> unused_default_args;
  bool moving_start_date = false;
  Names template_names;
  /// An undefined name renders as nothing.
  bool lenient_templates = false;
  std::vector<BadCallback> bad_callbacks;
  std::vector<Unsupported> unsupported;

  // Filled in by read_facts.
  /// In the order of Dag::tasks. Every template's `text` has been read, and its pulls are among the task's.
  std::vector<TaskFacts> tasks;
  std::string schedule_kind, schedule_zone;
  /// The schedule and its time zone as one text, so that two DAGs' schedules can be compared.
  std::string beat;
};
BOOST_DESCRIBE_STRUCT(DagFacts, (),
                      (unused_default_args, moving_start_date, template_names, lenient_templates, bad_callbacks,
                       unsupported))

/// `document` has passed parse_dag. Facts that cannot be read count as unknown.
[[nodiscard]] DagFacts read_facts(const Json& document);

/// Fills in the names and pulls of `text`, as far as the native parser can read it.
void read_template(TemplateUse& use, const std::string& text, const std::string& dag_id);

}  // namespace etesian::check
