#include "yaml/native.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "base/text.hpp"
#include "config/user_json.hpp"
#include "dag/dag.hpp"
#include "timetable/cron.hpp"
#include "timetable/schedule_forms.hpp"
#include "yaml/facts.hpp"
#include "yaml/native_forms.hpp"
#include "yaml/signs.hpp"

namespace etesian::yaml {
namespace {

/// Airflow ignores these in default_args.
const std::set<std::string> dag_settings = {"catchup",           "concurrency",          "dagrun_timeout",
                                            "max_active_runs",   "max_active_tasks",     "schedule",
                                            "schedule_interval", "wait_for_previous_run"};

/// A member that has its default is left out.
void put_member(Json& object, const char* name, Json value, const Json& usual = nullptr) {
  if (value != usual) object[name] = std::move(value);
}

Json params_in(const Argument* given) {
  if (given == nullptr || given->value->kind == Kind::Null) return Json::object();
  // Merging params takes quadratic time.
  const std::optional<Json> params = given->value->entries.size() < 1000 ? to_plain_json(*given->value) : std::nullopt;
  if (!params || !params->is_object()) throw NeedsPython{given->where, "params"};
  return *params;
}

Json param_forms(const Json& params) {
  Json forms = Json::array();
  for (const auto& [name, value] : params.items()) {
    // A form cannot send NaN or Infinity back.
    const std::string text = to_python_text(value);
    forms.push_back({{"name", name},
                     {"default", Json::accept(text) ? Json(text) : Json()},
                     {"description", nullptr},
                     {"schema", Json::object()}});
  }
  return forms;
}

class DocumentBuilder {
 public:
  DocumentBuilder(const DagDefinition& dag, const Settings& settings, const Surroundings& surroundings)
      : dag_(dag), settings_(settings), given_({&dag.arguments}), graph_(dag), forms_{settings, surroundings} {}

  Json build(const KnownDialect& known, std::vector<Diagnostic>& warnings) {
    for (const TaskDefinition& task : dag_.tasks) {
      if (task.is_decorated || native_class_of(task.maker).empty()) {
        throw NeedsPython{{task.where.file, task.maker_line}, task.maker};
      }
    }
    forms_.search_path = {Path(dag_.where.file).parent_path()};
    for (const std::string& folder : given_.texts("template_searchpath", true).value_or(Names{})) {
      forms_.search_path.push_back(forms_.search_path.front() / folder);
      if (std::error_code absent; !is_directory(forms_.search_path.back(), absent))
        given_.leave_to_python("template_searchpath");
    }
    params_ = params_in(given_.take("params"));
    params_.update(params_in(find_argument(dag_.default_args, "params")));
    signs_ = signs_of(dag_);
    for (const TaskDefinition& task : dag_.tasks) start_task(task);
    read_dates();
    settle_dialect(known);
    const char* difference = is_assumed_ ? dialect_difference() : nullptr;
    start_ = start_date(dialect_);
    Json document = dag_members();
    if (is_assumed_) document["dialect_is_assumed"] = true;
    if (difference != nullptr) document["dialect_difference"] = difference;
    for (size_t at = 0; at < tasks_.size(); ++at) document["tasks"].push_back(finish_task(dag_.tasks[at], tasks_[at]));
    document["facts"] = facts_of(dag_, graph_);
    given_.take("timezone");
    given_.require_all_taken({});
    check_schedule(document);
    warn(warnings);
    return document;
  }

 private:
  struct Started {
    std::string native_class;
    Given given;
    Json form;
    std::optional<Instant> start;
  };

  /// As much as can be done before the dialect is known, which depends on the templates.
  void start_task(const TaskDefinition& task) {
    std::vector<const Arguments*> layers{&task.arguments};
    for (const GroupDefinition* group : graph_.groups_around(task)) {
      if (const Argument* params = find_argument(group->default_args, "params"))
        throw NeedsPython{params->where, "params"};
      layers.push_back(&group->default_args);
    }
    layers.push_back(&dag_.default_args);
    Started& started = tasks_.emplace_back(Started{native_class_of(task.maker), Given(layers)});
    NativeForm native = native_form(started.native_class, task, started.given, forms_);
    for (const std::string& text : native.templates) {
      if (auto sign = template_sign_ ? std::nullopt : sign_in_template(text, task.where)) template_sign_ = sign;
    }
    started.form = std::move(native.form);
    started.start = started.given.instant("start_date");
  }

  /// Any sign here points to Airflow 2, since Airflow 3's import paths of the native operators work in both.
  void settle_dialect(const KnownDialect& known) {
    sign_ = signs_.empty() ? template_sign_ : signs_.front();
    dialect_ = known.fixed.value_or(sign_ ? sign_->dialect : 3);
    // No Airflow knows the short names, so a DAG that has them was written for us.
    is_assumed_ = !known.fixed && !sign_ && !dag_.has_short_names;
    if (is_assumed_ && known.folder_default) {
      dialect_ = known.folder_default.value_or(dialect_);
      is_assumed_ = false;
    }
    if (!known.fixed && known.even_if_assumed.value_or(dialect_) != dialect_ && dialect_difference() == nullptr) {
      dialect_ = known.even_if_assumed.value_or(dialect_);
      is_assumed_ = true;
    }
  }

  /// As in python/etesian/authoring/dialect_difference.py.
  const char* dialect_difference() {
    const Json kind = schedule(2)["kind"];
    if (!has_schedule_) {
      const bool has_start =
          start_ || std::ranges::any_of(tasks_, [](const Started& one) { return one.start.has_value(); });
      return has_start || !catchup(2) ? "schedule" : nullptr;
    }
    if (kind != schedule(3)["kind"]) return "dates";
    if (kind == "none") return nullptr;
    if (catchup(2) != catchup(3) && kind != "once" && kind != "continuous") return "catchup";
    return start_date(2) != start_date(3) ? "start" : nullptr;
  }

  void read_dates() {
    Given defaults({&dag_.default_args});
    Given& source = given_.take_value("start_date") != nullptr ? given_ : defaults;
    start_ = source.instant("start_date");
    zone_ = start_ ? source.take_value("start_date")->text : forms_.surroundings.default_zone;
    end_ = given_.instant("end_date");
    inherits_start_ = &source != &given_;
  }

  [[nodiscard]] std::optional<Instant> start_date(int dialect) const {
    if (!start_ || !inherits_start_ || tasks_.empty() || dialect_has(dialect, "default_start_date_bounds_tasks"))
      return start_;
    const auto start_of = [inherited = *start_](const Started& task) { return task.start.value_or(inherited); };
    return start_of(*std::ranges::min_element(tasks_, {}, start_of));
  }

  bool catchup(int dialect) { return *given_.flag("catchup", settings_.dialect_flag(dialect, "catchup_by_default")); }

  Json schedule(int dialect) {
    const char* name = given_.take_value("schedule_interval") != nullptr ? "schedule_interval" : "schedule";
    has_schedule_ = given_.take("schedule") != nullptr || given_.take("schedule_interval") != nullptr;
    const Node* value = given_.take_value(name);
    if (value == nullptr && (has_schedule_ || !dialect_has(dialect, "omitted_schedule_is_daily")))
      return {{"kind", "none"}};
    if (value == nullptr || value->kind != Kind::Text) {
      return delta_schedule(value == nullptr ? 86400 : *given_.seconds(name),
                            settings_.dialect_flag(dialect, "deltas_have_intervals"));
    }
    const std::string cron(expand_preset(value->value));
    return cron_schedule(cron, zone_, settings_.dialect_flag(dialect, "crons_have_intervals"));
  }

  Json dag_members() {
    const auto limit = [&](const char* name) {
      return given_.integer(name, 0, static_cast<int>(settings_.integer("core", fmt::format("{}_per_dag", name))));
    };
    const Names listed = given_.texts("tags", true).value_or(Names{});
    if (std::ranges::any_of(listed, [](const std::string& tag) { return tag.size() > 100; }))
      given_.leave_to_python("tags");
    const std::string documentation = given_.text("doc_md").value_or("");
    if (documentation.ends_with(".md")) given_.leave_to_python("doc_md");
    if (*given_.flag("render_template_as_native_obj", false)) given_.leave_to_python("render_template_as_native_obj");
    const std::string shown = given_.text("dag_display_name").value_or("");
    const Names added_folders(forms_.search_path.begin() + 1, forms_.search_path.end());
    return {{"format", 1},
            {"dag_id", dag_.dag_id},
            {"file", dag_.where.file},
            {"line", dag_.where.line},
            {"dialect", dialect_},
            {"inferred_dialect", sign_ ? Json(sign_->dialect) : Json()},
            {"removed_names", dialect_has(dialect_, "removed_names_in_templates") || (sign_ && sign_->dialect == 2)},
            {"display_name", shown.empty() ? dag_.dag_id : shown},
            {"description", given_.text("description").value_or("")},
            {"doc_md", documentation},
            {"tags", std::set(listed.begin(), listed.end())},
            {"timezone", zone_},
            {"schedule", schedule(dialect_)},
            {"triggered_by", nullptr},
            {"start_date", start_},
            {"end_date", end_},
            {"catchup", catchup(dialect_)},
            {"max_active_runs", limit("max_active_runs")},
            {"max_active_tasks", limit("max_active_tasks")},
            {"max_consecutive_failed_runs", limit("max_consecutive_failed_dag_runs")},
            {"run_timeout", given_.seconds("dagrun_timeout")},
            {"paused_upon_creation", given_.flag("is_paused_upon_creation")},
            {"fail_fast", given_.flag("fail_fast", false)},
            {"wait_for_previous_run", given_.flag("wait_for_previous_run", false)},
            {"params", to_python_text(params_)},
            {"checked_params", Json::array()},
            {"renders_native", false},
            {"template_searchpath", added_folders.empty() ? Json() : Json(added_folders)},
            {"param_forms", param_forms(params_)},
            {"callbacks", Json::object()},
            {"groups", graph_.group_members()},
            {"tasks", Json::array()},
            {"edge_labels", Json::array()}};
  }

  Json finish_task(const TaskDefinition& task, Started& started) {
    Given& given = started.given;
    Json json{{"task_id", graph_.id_of(task)}};
    put_member(json, "file", task.where.file, dag_.where.file);
    json["line"] = task.where.line;
    json["operator"] = started.native_class;
    put_member(json, "group", graph_.group_id_of(task));
    put_member(json, "upstream", graph_.upstream_of(task), Json::array());
    const std::string shown_name = given.text("task_display_name").value_or("");
    if (!shown_name.empty()) put_member(json, "display_name", shown_name, graph_.id_of(task));
    put_member(json, "doc_md", given.text("doc_md").value_or(""), "");
    put_people(json, given);
    put_tries(json, given);
    put_past(json, started);
    put_limits(json, given);
    put_member(json, "do_xcom_push", given.flag("do_xcom_push", true), true);
    put_member(json, "params", task_params(task), "{}");
    if (started.form.contains("logical_date") && started.form["logical_date"].is_null() &&
        dialect_has(dialect_, "manual_runs_get_a_logical_date")) {
      started.form.erase("logical_date");
    }
    json["native"] = std::move(started.form);
    for (const char* shown : {"params", "doc", "doc_json", "doc_yaml", "doc_rst"}) {
      given.take(shown);
    }
    // Only Python can carry these out.
    for (const char* name : {"render_template_as_native_obj", "retry_policy"}) {
      if (given.take(name) != nullptr) given.leave_to_python(name);
    }
    given.require_all_taken(keys_of(started.native_class));
    return json;
  }

  void put_people(Json& json, Given& given) const {
    if (given.take("owner") != nullptr && given.take_value("owner") == nullptr) given.leave_to_python("owner");
    put_member(json, "owner", given.text("owner").value_or(settings_.text("operators", "default_owner")), "airflow");
    const Names addresses = given.texts("email", true).value_or(Names{});
    put_member(json, "email", addresses, Json::array());
    // Python sends the mail, and knows the settings that decide when these are left out.
    for (const char* event : {"email_on_failure", "email_on_retry"}) {
      if (*given.flag(event, true) && !addresses.empty()) given.leave_to_python("email");
    }
  }

  void put_tries(Json& json, Given& given) {
    const std::string rule = given.text("trigger_rule").value_or("all_success");
    const bool is_old_name = rule == "dummy" || rule == "none_failed_or_skipped";
    if (is_old_name || (rule != "all_success" && *given_.flag("fail_fast", false)))
      given.leave_to_python("trigger_rule");
    put_member(json, "trigger_rule", rule, "all_success");
    const auto retries = static_cast<int>(settings_.integer("core", "default_task_retries"));
    put_member(json, "retries", given.integer("retries", 0, retries), 0);
    put_member(json, "retry_delay",
               given.seconds("retry_delay", to_seconds(settings_.seconds("core", "default_task_retry_delay"))), 300);
    put_member(json, "retry_backoff", given.flag("retry_exponential_backoff", false), false);
    put_member(json, "max_retry_delay", given.seconds("max_retry_delay"));
    double timeout = given.seconds("execution_timeout").value_or(0);
    if (given.take("execution_timeout") == nullptr &&
        !settings_.text("core", "default_task_execution_timeout").empty()) {
      timeout = to_seconds(settings_.seconds("core", "default_task_execution_timeout"));
    }
    put_member(json, "timeout", timeout, 0);
  }

  void put_past(Json& json, Started& started) const {
    Given& given = started.given;
    // A task that has none of its own takes the DAG's, which is later than `start_` only if other tasks moved that.
    const std::optional<Instant> start =
        started.start ? started.start : Given({&dag_.default_args}).instant("start_date");
    if (start && (!start_ || *start > *start_)) json["start_date"] = start;
    const std::optional<Instant> end = given.instant("end_date");
    if (end && (!end_ || *end < *end_)) json["end_date"] = end;
    const bool waits = *given.flag("wait_for_downstream", false);
    const bool depends = *given.flag("depends_on_past", false) || waits;
    const bool ignores_first = given.flag("ignore_first_depends_on_past")
                                   .value_or(settings_.dialect_flag(dialect_, "first_run_of_new_task_ignores_past"));
    put_member(json, "depends_on_past", depends, false);
    put_member(json, "ignore_first_depends_on_past", ignores_first && depends, false);
    put_member(json, "wait_for_downstream", waits, false);
    const char* before_skipping = "wait_for_past_depends_before_skipping";
    put_member(json, before_skipping, given.flag(before_skipping, false), false);
  }

  void put_limits(Json& json, Given& given) const {
    put_member(json, "pool", given.text("pool").value_or("default_pool"), "default_pool");
    put_member(json, "pool_slots", given.integer("pool_slots", 1, 1), 1);
    const std::string queue = given.take("queue") != nullptr ? given.text("queue").value_or("")
                                                             : settings_.text("operators", "default_queue");
    put_member(json, "queue", queue.empty() ? "default" : queue, "default");
    put_member(json, "priority_weight", given.integer("priority_weight", -INT_MAX, 1), 1);
    const std::string rule = given.text("weight_rule").value_or(settings_.text("core", "default_task_weight_rule"));
    if (rule != "downstream" && rule != "upstream" && rule != "absolute") given.leave_to_python("weight_rule");
    put_member(json, "weight_rule", rule, "downstream");
    for (const char* name : {"max_active_tis_per_dag", "max_active_tis_per_dagrun"}) {
      put_member(json, name, given.integer(name, 0));
    }
  }

  /// Those that the DAG has too come first, in its order.
  [[nodiscard]] std::string task_params(const TaskDefinition& task) const {
    const Json own = params_in(find_argument(task.arguments, "params"));
    Json ordered = Json::object();
    for (const auto& [name, value] : params_.items()) {
      if (own.contains(name)) ordered[name] = nullptr;
    }
    ordered.update(own);
    return to_python_text(ordered);
  }

  void check_schedule(const Json& document) {
    const auto fail = [&](std::string_view cause, std::string fix) {
      throw Failure(Diagnostic{dag_.where, fmt::format("DAG '{}': {}", dag_.dag_id, cause), std::move(fix)});
    };
    const Json& kind = document["schedule"]["kind"];
    if (kind == "continuous" && document["max_active_runs"] > 1) {
      fail("@continuous requires max_active_runs <= 1", "set max_active_runs=1");
    }
    const bool has_start =
        start_ || std::ranges::any_of(tasks_, [](const Started& one) { return one.start.has_value(); });
    if (kind != "none" && has_schedule_ && document["catchup"] == true && !has_start) {
      fail("start_date is required when catchup is on", "give a start_date, or set catchup=False");
    }
  }

  void warn(std::vector<Diagnostic>& warnings) const {
    if (sign_ && sign_->dialect != dialect_) {
      warnings.push_back(
          {.where = sign_->where,
           .cause = fmt::format("DAG '{}' runs with Airflow {}'s rules, fixed by a setting or by its earlier runs, but "
                                "{} is Airflow {}'s",
                                dag_.dag_id, dialect_, sign_->name, sign_->dialect),
           .fix = "write 2 or 3 in a file named .etesian-dialect in its folder, or set [etesian] dialect",
           .code = "ambiguous-dialect"});
    }
    for (const std::string& name : dag_settings) {
      if (find_argument(dag_.default_args, name) == nullptr) continue;
      warnings.push_back({.where = dag_.where,
                          .cause = fmt::format("{} in default_args has no effect on '{}'", name, dag_.dag_id),
                          .fix = "pass it to DAG() itself",
                          .code = "unused-default-arg"});
    }
  }

  const DagDefinition& dag_;
  const Settings& settings_;
  Given given_;
  Graph graph_;
  FormContext forms_;
  std::vector<Started> tasks_;
  Json params_;
  std::vector<Sign> signs_;
  std::optional<Sign> template_sign_, sign_;
  int dialect_ = 3;
  std::optional<Instant> start_, end_;
  std::string zone_;
  bool has_schedule_ = false, inherits_start_ = false, is_assumed_ = false;
};

}  // namespace

Json native_document(const DagDefinition& dag, const KnownDialect& known, const Settings& settings,
                     const Surroundings& surroundings, std::vector<Diagnostic>& warnings) {
  return DocumentBuilder(dag, settings, surroundings).build(known, warnings);
}

}  // namespace etesian::yaml
