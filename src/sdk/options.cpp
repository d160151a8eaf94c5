#include <array>
#include <cstring>

#include "sdk/model.hpp"

namespace etesian::inline v1::detail {
namespace {

/// Calls `visit(pointer to the option, its member of the document, its least value)`.
template <class Visit>
void each_option(const TaskOptions& /*options*/, Visit visit) {
  using O = TaskOptions;
  visit(&O::depends_on_past, "depends_on_past", 0);
  visit(&O::execution_timeout, "timeout", 0);
  visit(&O::max_active_tis_per_dag, "max_active_tis_per_dag", 1);
  visit(&O::max_retry_delay, "max_retry_delay", 0);
  visit(&O::on_failure, "failure", 0);
  visit(&O::on_retry, "retry", 0);
  visit(&O::on_skipped, "skipped", 0);
  visit(&O::on_success, "success", 0);
  visit(&O::owner, "owner", 0);
  visit(&O::pool, "pool", 0);
  visit(&O::pool_slots, "pool_slots", 1);
  visit(&O::priority_weight, "priority_weight", std::numeric_limits<int>::min());
  visit(&O::retries, "retries", 0);
  visit(&O::retry_delay, "retry_delay", 0);
  visit(&O::retry_exponential_backoff, "retry_backoff", 0);
  visit(&O::trigger_rule, "trigger_rule", 0);
  visit(&O::wait_for_downstream, "wait_for_downstream", 0);
}

template <class Visit>
void each_option(const DagOptions& /*options*/, Visit visit) {
  using O = DagOptions;
  visit(&O::catchup, "catchup", 0);
  visit(&O::dagrun_timeout, "run_timeout", 0);
  visit(&O::description, "description", 0);
  visit(&O::doc_md, "doc_md", 0);
  visit(&O::end_date, "end_date", 0);
  visit(&O::is_paused_upon_creation, "paused_upon_creation", 0);
  visit(&O::max_active_runs, "max_active_runs", 0);
  visit(&O::max_active_tasks, "max_active_tasks", 0);
  visit(&O::on_failure, "failure", 0);
  visit(&O::on_success, "success", 0);
  visit(&O::schedule, "schedule", 0);
  visit(&O::start_date, "start_date", 0);
  visit(&O::tags, "tags", 0);
  visit(&O::timezone, "timezone", 0);
  visit(&O::wait_for_previous_run, "wait_for_previous_run", 0);
}

template <class T>
bool is_set(const std::optional<T>& option) {
  return option.has_value();
}
template <class T>
bool is_set(const std::vector<T>& option) {
  return !option.empty();
}

template <class T>
Json as_member(const std::optional<T>& option) {
  return *option;
}
Json as_member(const std::optional<Duration>& option) { return option->count(); }
Json as_member(const std::optional<Schedule>& option) { return Access::json(*option); }
Json as_member(const Names& tags) { return std::set<std::string>(tags.begin(), tags.end()); }

Json as_member(const std::optional<TriggerRule>& rule) {
  constexpr std::array names{
      "all_success", "all_failed", "all_done",    "all_done_min_one_success",    "all_skipped",  "one_success",
      "one_failed",  "one_done",   "none_failed", "none_failed_min_one_success", "none_skipped", "always"};
  return names.at(static_cast<size_t>(*rule));
}

/// A function has no name that a program can read, so a callback goes by its line.
Json as_member(const std::vector<Callback>& callbacks) {
  Names names;
  for (const Callback& callback : callbacks) {
    const char* slash = std::strrchr(callback.where.file, '/');
    names.push_back((slash != nullptr ? slash + 1 : callback.where.file) + (":" + std::to_string(callback.where.line)));
  }
  return names;
}

template <class Options>
void override_options(Options& base, const Options& over) {
  each_option(base, [&](auto option, const char* /*member*/, int /*least*/) {
    if (is_set(over.*option)) base.*option = over.*option;
  });
}

template <class Options>
Json options_as_members(const Options& options, const Id& owner) {
  Json members = Json::object();
  each_option(options, [&]<class T>(T Options::*option, const char* member, int least) {
    if (!is_set(options.*option)) return;
    const Json json = as_member(options.*option);
    if (json.is_number() && !(json.template get<double>() >= least)) {
      throw BuildError(owner.where, in_quotes(owner.name) + " has " + member + " " + json.dump(),
                       "use " + std::to_string(least) + " or more");
    }
    (std::is_same_v<T, std::vector<Callback>> ? members["callbacks"] : members)[member] = json;
  });
  return members;
}

}  // namespace

Json Access::json(const Schedule& schedule) {
  Json json{{"intervals", schedule.has_intervals_}};
  if (schedule.cron_) json["cron"] = *schedule.cron_;
  if (schedule.period_) json["seconds"] = schedule.period_->count();
  return json;
}

TaskOptions merged(TaskOptions base, const TaskOptions& over) {
  override_options(base, over);
  return base;
}

DagOptions merged(DagOptions base, const DagOptions& over) {
  override_options(base, over);
  override_options(base.defaults, over.defaults);
  return base;
}

Json members_for(const TaskOptions& options, const Id& owner) { return options_as_members(options, owner); }
Json members_for(const DagOptions& options, const Id& owner) { return options_as_members(options, owner); }

}  // namespace etesian::inline v1::detail
