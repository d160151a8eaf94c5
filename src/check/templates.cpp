#include "base/text.hpp"
#include "check/checks.hpp"
#include "check/wording.hpp"

// undefined-template-name, which covers whatever keeps a template from rendering.
namespace etesian::check {
namespace {

/// What only a run with a logical date has.
const Names& dated_names() {
  static const Names names = split(
      "ds ds_nodash ts ts_nodash ts_nodash_with_tz logical_date data_interval_start data_interval_end "
      "prev_data_interval_start_success prev_data_interval_end_success",
      ' ');
  return names;
}

const Names& undated_names() {
  static const Names names = split(
      "conn dag dag_run expanded_ti_count inlet_events inlets macros map_index_template outlet_events outlets params "
      "prev_end_date_success prev_start_date_success run_id task task_instance task_instance_key_str "
      "asset_state_store task_reschedule_count task_state_store test_mode ti triggering_asset_events var "
      "partition_date partition_key "
      // Jinja's own.
      "cycler dict joiner lipsum namespace range self",
      ' ');
  return names;
}

const Names& airflow_2_names() {
  static const Names names = split(
      "conf execution_date next_execution_date prev_execution_date prev_execution_date_success next_ds next_ds_nodash "
      "prev_ds prev_ds_nodash tomorrow_ds tomorrow_ds_nodash yesterday_ds yesterday_ds_nodash "
      "triggering_dataset_events",
      ' ');
  return names;
}

bool has_name(const Names& names, const std::string& name) { return std::ranges::find(names, name) != names.end(); }

bool has_param(const std::optional<std::string>& params, const std::string& name) {
  return params && Json::parse(*params, nullptr, false).contains(name);
}

class TemplateCheck {
 public:
  TemplateCheck(const Subject& subject, const Task& task, const TemplateUse& use, Findings& findings)
      : subject_(subject), dag_(*subject.dag), task_(task), use_(use), findings_(findings) {}

  void run() {
    for (const TemplateFault& fault : use_.faults) report_fault(fault);
    for (const std::string& name : use_.names) judge_name(name, true);
    for (const std::string& name : use_.unsure_names) judge_name(name, false);
  }

 private:
  void report(bool is_certain, const std::string& problem, const std::string& fix) {
    const std::string file = use_.file ? fmt::format(" ({})", *use_.file) : "";
    findings_.push_back(finding_at({dag_, &task_}, Code::UndefinedTemplateName, error_if(is_certain),
                                   fmt::format("{} of task '{}'{} {}", use_.field, task_.task_id, file, problem), fix));
  }

  void judge_name(const std::string& name, bool is_certain) {
    if (has_name(undated_names(), name) || has_name(subject_.facts.template_names, name)) return;
    if (has_name(dated_names(), name)) {
      const bool lacks_dates = dag_.triggered_by && subject_.facts.schedule_kind == "none" &&
                               !dialect_has(dag_.dialect, "asset_runs_get_a_logical_date");
      if (dag_.partitioning.key_format && is_certain) {
        report(false, fmt::format("uses '{}', which is undefined in a partition's run: it has no logical date", name),
               "use partition_key or partition_date");
      }
      if (lacks_dates && is_certain) {
        report(false,
               fmt::format("uses '{}', which is undefined in a run that assets start: it has no logical date", name),
               "use dag_run.run_after");
      }
      return;
    }
    if (dag_.removed_names && has_name(airflow_2_names(), name)) return;
    const bool is_lenient = subject_.facts.lenient_templates;
    report(is_certain && !is_lenient,
           fmt::format("uses '{}', which is not defined{}", name, is_lenient ? ", and so renders as nothing" : ""),
           fix_for_name(name));
  }

  [[nodiscard]] std::string fix_for_name(const std::string& name) const {
    if (has_name(airflow_2_names(), name)) return "Airflow 3 removed it: use logical_date or data_interval_end";
    if (has_param(task_.params, name) || has_param(dag_.params, name))
      return fmt::format("did you mean 'params.{}'?", name);
    if (has_name({"ds_add", "ds_format", "datetime", "timedelta", "dateutil", "uuid", "random", "time"}, name)) {
      return fmt::format("did you mean 'macros.{}'?", name);
    }
    if (has_name({"dag_id", "task_id", "try_number", "map_index"}, name))
      return fmt::format("did you mean 'ti.{}'?", name);
    Names known = subject_.facts.template_names;
    for (const Names* names : {&dated_names(), &undated_names()})
      known.insert(known.end(), names->begin(), names->end());
    if (dag_.removed_names) known.insert(known.end(), airflow_2_names().begin(), airflow_2_names().end());
    // Every short word is within two slips of `ds` or `ti`.
    std::erase_if(known, [&](const std::string& one) { return one.size() < 4 && !name.starts_with(one.front()); });
    const std::string nearest = suggest(name, known);
    return nearest.empty()
               ? fmt::format("pass it in params and write params.{}, or add it to user_defined_macros", name)
               : nearest;
  }

  void report_fault(const TemplateFault& fault) {
    const std::string line = fault.line > 0 ? fmt::format(" in its line {}", fault.line) : "";
    if (fault.kind == FaultKind::Syntax) {
      return report(!fault.unsure, fmt::format("has a template syntax error{}: {}", line, fault.what),
                    "correct it; braces that are not for Jinja go between {% raw %} and {% endraw %}");
    }
    if (fault.kind == FaultKind::Filter || fault.kind == FaultKind::Test) {
      const std::string nearest = suggest(fault.what, fault.known);
      const char* otherwise = fault.kind == FaultKind::Filter ? "add it to user_defined_filters" : "use one of Jinja's";
      return report(!fault.unsure,
                    fmt::format("uses the {} '{}'{}, which is not defined", name_of(fault.kind), fault.what, line),
                    nearest.empty() ? otherwise : nearest);
    }
    const std::string folders = fmt::format("{}", fmt::join(fault.known, ", "));
    const std::string fix = "correct the name, or add the file's folder to template_searchpath";
    if (fault.kind == FaultKind::Include) {
      return report(!fault.unsure, fmt::format("includes '{}', but there is no such file in {}", fault.what, folders),
                    fix);
    }
    report(!fault.unsure,
           fmt::format("ends like the name of a template file, but there is no '{}' in {}", fault.what, folders),
           fix + "; if it is not a template's name, add a space at its end");
  }

  const Subject& subject_;
  const Dag& dag_;
  const Task& task_;
  const TemplateUse& use_;
  Findings& findings_;
};

}  // namespace

void check_templates(const Subject& subject, Findings& findings) {
  for (const Task& task : subject.dag->tasks) {
    for (const TemplateUse& use : subject.of(task).templates) TemplateCheck(subject, task, use, findings).run();
  }
}

}  // namespace etesian::check
