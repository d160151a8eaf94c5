#include "yaml/dag_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "yaml/conversion.hpp"

namespace etesian::yaml {
namespace {

/// Spellings of dag-factory 0.x, and of Airflow 2.
const std::map<std::string, std::string, std::less<>> renamed_keys = {{"dagrun_timeout_sec", "dagrun_timeout"},
                                                                      {"retry_delay_sec", "retry_delay"},
                                                                      {"sla_secs", "sla"},
                                                                      {"execution_timeout_secs", "execution_timeout"},
                                                                      {"execution_delta_secs", "execution_delta"}};

std::string nearest_name(const Node& typed, const std::vector<std::string>& names) {
  return suggest(typed.text.substr(0, 250), names);
}

std::string name_in(const Node& node, std::string_view what) {
  if (!node.is_scalar()) refuse(node, fmt::format("{} has to be a name, not {}", what, describe(node)));
  return node.text;
}

/// The value under a key, unless it is empty.
NodePtr given(const Node& mapping, std::string_view key) {
  NodePtr value = mapping.find(key);
  return value && value->kind != Kind::Null ? value : nullptr;
}

/// Closed checks that each key is known. Open allows any key. Foreign, for an operator that the engine doesn't know,
/// also allows a value that doesn't fit its key.
enum class Strictness { Closed, Open, Foreign };

class DagReader {
 public:
  DagReader(const Surroundings& surroundings, std::vector<Diagnostic>& warnings)
      : warnings_(warnings), converter_(surroundings, warnings), task_dates_{surroundings.default_zone} {}

  DagDefinition read(const Node& id, const Node& mapping) {
    dag_ = {.dag_id = name_in(id, "a DAG's id"), .where = id.where()};
    read_settings(mapping);
    const std::vector<Entry> groups = by_name(mapping.find("task_groups"), "group_name");
    std::vector<Entry> tasks = by_name(mapping.find("tasks"), "task_id");
    const auto stages = read_stages(given(mapping, "in_order"), tasks);
    for (const Entry& group : groups) claim_name(group);
    for (const Entry& group : groups) read_group(group, 0);
    for (const Entry& task : tasks) claim_name(task);
    for (const Entry& task : tasks) read_task(*task.key, *task.value);

    // In dag-factory's order, since that decides which of a group's tasks a link reaches.
    for (const Entry& task : tasks) link_dependencies(task);
    for (const Entry& group : groups) link_dependencies(group);
    link_stages(stages);
    dag_.has_moving_start = converter_.has_moving_start();
    return std::move(dag_);
  }

 private:
  using Stage = std::vector<NodePtr>;

  static std::string zone_in(const Node& mapping, std::string fallback) {
    const NodePtr zone = given(mapping, "timezone");
    if (!zone) return fallback;
    const Result<TimeZone> found = find_time_zone(name_in(*zone, "timezone"));
    if (!found) refuse(*zone, found.error().cause, found.error().fix);
    return lower(zone->text) == "utc" ? "UTC" : zone->text;
  }

  void read_settings(const Node& mapping) {
    const Keys& keys = keys_of("dag");
    const Converter::Dates dates{zone_in(mapping, "UTC"), true};
    std::vector<Entry> settings;
    for (const Entry& entry : mapping.entries) {
      const std::string& name = entry.key->text;
      if (!keys.contains(name)) {
        pass_over(entry);
      } else if (name == "dag_id" && entry.value->text != dag_.dag_id) {
        warn(*entry.key, fmt::format("dag_id has no effect: the DAG's id is its key, '{}'", dag_.dag_id), "remove it");
      } else if (!structure_.contains(name) && (entry.value->kind != Kind::Null || name.starts_with("schedule"))) {
        settings.push_back(entry);
      }
    }
    dag_.arguments = read_arguments(settings, keys, Strictness::Closed, dates, "");
    settle_schedule();
    if (const Argument* concurrency = find_argument(dag_.arguments, "concurrency")) {
      Argument limit = *concurrency;
      limit.name = "max_active_tasks";
      std::erase_if(dag_.arguments,
                    [&](const Argument& one) { return one.name == "concurrency" || one.name == limit.name; });
      dag_.arguments.push_back(std::move(limit));
    }

    const NodePtr defaults = given(mapping, "default_args");
    const std::string defaults_zone = defaults ? zone_in(*defaults, "UTC") : "UTC";
    dag_.default_args = read_defaults(defaults, {defaults_zone, true});
    if (defaults) task_dates_.zone = zone_in(*defaults, task_dates_.zone);
    if (const NodePtr zone = given(mapping, "timezone");
        zone && !given(mapping, "start_date") && dates.zone != defaults_zone) {
      warn(*zone,
           fmt::format("DAG '{}' is not scheduled in {}: as in dag-factory, a timezone applies only to the "
                       "start_date beside it",
                       dag_.dag_id, dates.zone),
           "put start_date and timezone side by side");
    }
  }

  /// dag-factory ignores a key that it doesn't know, so only what looks like a slip is refused.
  void pass_over(const Entry& entry) {
    const std::string& name = entry.key->text;
    if (name.starts_with("x-") || name.starts_with('.') || name.starts_with('_')) return;
    const std::string cause = fmt::format("DAG '{}' has no key '{}'", dag_.dag_id, name);
    if (keys_of("operator_keys").contains(name)) {
      return warn(*entry.key, cause + ", so it has no effect", "move it into default_args");
    }
    const std::string nearest = nearest_name(*entry.key, names_of(keys_of("dag")));
    if (holds_anchors(entry)) {
      if (!nearest.empty()) warn(*entry.key, cause + ", so only its anchors have an effect", nearest);
      return;
    }
    if (!nearest.empty()) refuse(*entry.key, cause, nearest);
    warn(*entry.key, cause + ", so it has no effect", "remove it, or start its name with x-");
  }

  void settle_schedule() {
    const auto is_schedule = [](const Argument& one) {
      return one.name.starts_with("schedule") || one.name == "timetable";
    };
    const Argument* chosen = nullptr;
    for (Argument& one : dag_.arguments) {
      if (!is_schedule(one)) continue;
      if (one.name == "schedule" && one.value->kind == Kind::Null) dag_.null_schedule = one.where;
      if (one.value->kind == Kind::Text && lower(trim(one.value->text)) == "none") {
        one.value = one.written = make_scalar(*one.value, Kind::Null, "");
      }
      if (one.value->is_scalar() && one.value->kind != Kind::Text) {
        refuse(*one.value, fmt::format("{} is not a schedule", one.value->text),
               "give a cron expression, a preset such as \"@daily\", or none");
      }
      if (one.value->kind == Kind::Null) continue;
      if (chosen != nullptr) {
        throw Failure(Diagnostic{
            one.where, fmt::format("DAG '{}' has both {} and {}", dag_.dag_id, chosen->name, one.name), "keep one"});
      }
      chosen = &one;
      if (one.name == "timetable") one.name = "schedule";
    }
    if (std::ranges::count_if(dag_.arguments, is_schedule) > 1) dag_.null_schedule.reset();
    if (chosen == nullptr) return;
    std::erase_if(dag_.arguments,
                  [&](const Argument& one) { return is_schedule(one) && one.value->kind == Kind::Null; });
  }

  Arguments read_defaults(const NodePtr& defaults, const Converter::Dates& dates) {
    if (!defaults) return {};
    if (!defaults->is_plain_map()) refuse(*defaults, "default_args has to be a mapping, not " + describe(*defaults));
    return read_arguments(defaults->entries, keys_of("default_args"), Strictness::Open, dates, "");
  }

  Arguments read_arguments(const std::vector<Entry>& entries, const Keys& keys, Strictness strictness,
                           const Converter::Dates& dates, const std::string& owner) {
    Arguments arguments;
    for (const auto& [key, value] : entries) {
      Argument argument{name_in(*key, "a key"), key->where(), value, value};
      const auto known = keys.find(argument.name);
      if (known == keys.end() && strictness == Strictness::Closed) {
        refuse(*key, fmt::format("{} has no key '{}'", owner, argument.name), nearest_name(*key, names_of(keys)));
      }
      try {
        if (known != keys.end()) argument.value = converter_.convert(argument.name, known->second, value, dates);
      } catch (const Failure&) {
        // The operator may have a meaning of its own for the name. If it hasn't, Python refuses the value.
        if (strictness != Strictness::Foreign) throw;
      }
      arguments.push_back(std::move(argument));
    }
    for (const auto& [old_name, new_name] : renamed_keys) {
      if (find_argument(arguments, old_name) == nullptr) continue;
      std::erase_if(arguments, [&name = new_name](const Argument& one) { return one.name == name; });
      Argument& old = *std::ranges::find(arguments, old_name, &Argument::name);
      old.name = new_name;
      old.written = old.value = converter_.convert(old_name, {"duration"}, old.written, dates);
    }
    return arguments;
  }

  void claim_name(const Entry& member) {
    const auto [first, is_new] = members_.try_emplace(member.key->text, member);
    if (is_new) return;
    refuse(*member.key,
           fmt::format("DAG '{}' already has a task or group '{}', on line {}", dag_.dag_id, member.key->text,
                       first->second.key->line),
           "give each a name of its own");
  }

  [[nodiscard]] std::string nearest_member(const Node& name) const {
    std::vector<std::string> names;
    for (const auto& [known, member] : members_) names.push_back(known);
    const std::string unprefixed = name.text.substr(name.text.rfind('.') + 1);
    return members_.contains(unprefixed) ? suggest(unprefixed, {unprefixed}) : nearest_name(name, names);
  }

  void read_group(const Entry& entry, int depth) {
    const Node& mapping = *entry.value;
    GroupDefinition group{.name = entry.key->text, .where = entry.key->where()};
    if (groups_.contains(group.name)) return;
    if (depth > 100) refuse(*entry.key, fmt::format("group '{}' is inside itself, or over 100 deep", group.name));
    if (group.name.find('.') != std::string::npos) {
      refuse(*entry.key, fmt::format("the group name '{}' has a dot", group.name),
             "nest groups with parent_group_name");
    }
    if (const NodePtr parent = given(mapping, "parent_group_name")) {
      group.parent = name_in(*parent, "parent_group_name");
      if (!members_.contains(*group.parent)) refuse_group(*parent);
      read_group(members_.at(*group.parent), depth + 1);
    }
    const std::string owner = fmt::format("group '{}'", group.name);
    group.arguments = read_arguments(mapping.entries, keys_of("group"), Strictness::Closed, task_dates_, owner);
    std::erase_if(group.arguments, [&](const Argument& one) { return structure_.contains(one.name); });
    group.default_args = read_defaults(given(mapping, "default_args"), task_dates_);
    groups_.insert(group.name);
    dag_.groups.push_back(std::move(group));
  }

  [[noreturn]] void refuse_group(const Node& name) const {
    const std::string nearest = members_.contains(name.text) ? "" : nearest_member(name);
    refuse(name, fmt::format("DAG '{}' has no group '{}'", dag_.dag_id, name.text),
           nearest.empty() ? "define it in task_groups" : nearest);
  }

  void read_maker(const Node& name, const Node& mapping, TaskDefinition& task) {
    const NodePtr decorator = given(mapping, "decorator"), named = given(mapping, "operator");
    if (!decorator && !named) {
      for (const auto& [key, value] : mapping.entries) {
        const std::string nearest = nearest_name(*key, {"operator", "decorator"});
        if (value->kind == Kind::Null || nearest.empty()) continue;
        refuse(*key, fmt::format("task '{}' has no key '{}'", task.name, key->text), nearest);
      }
      refuse(name, fmt::format("task '{}' has no operator or decorator", task.name),
             "add one, such as `operator: bash`");
    }
    if (decorator && named) refuse(*decorator, fmt::format("task '{}' has an operator too", task.name), "keep one");
    const Node& maker = decorator ? *decorator : *named;
    task.is_decorated = decorator != nullptr;
    task.maker = name_in(maker, decorator ? "decorator" : "operator");
    task.maker_line = maker.line;
    if (task.maker.find('.') != std::string::npos) return;
    if (decorator) refuse(maker, "decorator has to be an import path", "write one such as airflow.sdk.task");
    if (const auto known = short_names().find(task.maker); known != short_names().end()) {
      task.maker = known->second;
      dag_.has_short_names = true;
      return;
    }
    const std::vector<std::string>& names = keys_of("task_keys").at("operator").choices;
    const std::string nearest =
        suggest(task.maker.substr(0, std::min<size_t>(task.maker.find("Operator"), 100)), names);
    refuse(maker, fmt::format("there is no operator '{}'", task.maker),
           nearest.empty() ? fmt::format("give a class's import path, or one of {}", fmt::join(names, ", ")) : nearest);
  }

  void read_task(const Node& name, const Node& mapping) {
    TaskDefinition task{.name = name.text, .where = name.where()};
    read_maker(name, mapping, task);
    if (const NodePtr group = given(mapping, "task_group_name")) {
      task.group = name_in(*group, "task_group_name");
      if (!groups_.contains(*task.group)) refuse_group(*group);
    }
    std::vector<Entry> entries;
    std::ranges::copy_if(mapping.entries, std::back_inserter(entries),
                         [&](const Entry& entry) { return !task_structure_.contains(entry.key->text); });
    if (const NodePtr shared = given(mapping, "partial"); shared && !task.is_decorated) {
      if (!shared->is_plain_map()) refuse(*shared, "partial has to be a mapping, not " + describe(*shared));
      std::erase_if(entries, [](const Entry& entry) { return entry.key->text == "partial"; });
      for (const Entry& entry : shared->entries) {
        if (mapping.find(entry.key->text)) {
          refuse(*entry.key, fmt::format("'{}' is given both in partial and beside it", entry.key->text), "keep one");
        }
        entries.push_back(entry);
      }
    }
    const std::string native = task.is_decorated ? "" : native_class_of(task.maker);
    task.arguments = read_arguments(entries, keys_of(native.empty() ? "task" : native),
                                    native.empty() ? Strictness::Foreign : Strictness::Closed, task_dates_,
                                    fmt::format("task '{}' ({})", task.name, native));
    dag_.tasks.push_back(std::move(task));
  }

  /// The names in each step of `in_order`. The tasks that it defines in place are added to `tasks`.
  static std::vector<Stage> read_stages(const NodePtr& order, std::vector<Entry>& tasks) {
    if (!order) return {};
    if (order->kind != Kind::List) refuse(*order, "in_order has to be a list, not " + describe(*order));
    std::vector<Stage> stages;
    for (const NodePtr& step : order->items) {
      Stage& stage = stages.emplace_back();
      for (const NodePtr& member : step->kind == Kind::List ? step->items : std::vector{step}) {
        if (member->kind == Kind::List) {
          refuse(*member, "in_order has a list within a parallel list", "put these tasks in a group, and name it here");
        }
        if (!member->is_scalar()) tasks.push_back(by_name(make_list(*member, {member}), "task_id").front());
        stage.push_back(member->is_scalar() ? member : tasks.back().key);
      }
      if (stage.empty()) refuse(*step, "in_order has an empty step", "remove it");
    }
    return stages;
  }

  [[nodiscard]] std::set<std::string> empty_groups() const {
    std::set<std::string> empty(groups_.begin(), groups_.end());
    for (const TaskDefinition& task : dag_.tasks) empty.erase(task.group.value_or(""));
    // A group comes after the one that it is in.
    for (auto group = dag_.groups.rbegin(); group != dag_.groups.rend(); ++group) {
      if (group->parent && !empty.contains(group->name)) empty.erase(*group->parent);
    }
    return empty;
  }

  void link_stages(const std::vector<Stage>& stages) {
    const std::set<std::string> empty = empty_groups();
    for (size_t at = 0; at < stages.size(); ++at) {
      for (const NodePtr& member : stages[at]) {
        const std::string name = member_named(*member);
        if (empty.contains(name)) {
          refuse(*member,
                 fmt::format("group '{}' has no tasks, so the steps around it would not wait for each other", name),
                 "give it a task, or take it out of in_order");
        }
        for (size_t before = 0; at > 0 && before < stages[at - 1].size(); ++before) {
          if (dag_.links.size() > 1'000'000) refuse(*member, "in_order makes over 1000000 dependencies");
          dag_.links.push_back({stages[at - 1][before]->text, name});
        }
      }
    }
  }

  void link_dependencies(const Entry& member) {
    const NodePtr listed = given(*member.value, "dependencies");
    if (!listed) return;
    for (const NodePtr& upstream : listed->kind == Kind::List ? listed->items : std::vector{listed}) {
      dag_.links.push_back({member_named(*upstream), member.key->text});
    }
  }

  [[nodiscard]] std::string member_named(const Node& name) const {
    if (members_.contains(name_in(name, "a dependency"))) return name.text;
    refuse(name, fmt::format("DAG '{}' has no task or group '{}'", dag_.dag_id, name.text), nearest_member(name));
  }

  void warn(const Node& at, std::string cause, std::string fix) {
    warnings_.push_back({at.where(), std::move(cause), std::move(fix)});
  }

  /// Keys that this class reads itself, or that only colour a page, and so are no arguments.
  const std::set<std::string> structure_ = {"dag_id",       "tasks",      "task_groups",      "in_order",
                                            "default_args", "vars",       "default_view",     "orientation",
                                            "dependencies", "group_name", "parent_group_name"};
  const std::set<std::string> task_structure_ = {"task_id", "operator", "decorator", "dependencies", "task_group_name"};

  std::vector<Diagnostic>& warnings_;
  Converter converter_;
  Converter::Dates task_dates_;
  DagDefinition dag_;
  std::map<std::string, Entry> members_;
  std::set<std::string> groups_;
};

}  // namespace

const Argument* find_argument(const Arguments& arguments, std::string_view name) {
  const auto found = std::ranges::find(arguments, name, &Argument::name);
  return found == arguments.end() ? nullptr : &*found;
}

DagDefinition read_dag(const Node& id, const Node& mapping, const Surroundings& surroundings,
                       std::vector<Diagnostic>& warnings) {
  return DagReader(surroundings, warnings).read(id, mapping);
}

std::vector<Entry> by_name(const NodePtr& members, const std::string& id_key) {
  if (!members || members->kind == Kind::Null) return {};
  const std::string_view what = id_key == "task_id" ? "task" : "group";
  if (members->kind != Kind::List && members->kind != Kind::Map) {
    refuse(*members, fmt::format("the {}s have to be a list or a mapping, not {}", what, describe(*members)));
  }
  std::vector<Entry> named = members->entries;
  for (const NodePtr& item : members->items) named.push_back({given(*item, id_key), item});
  for (const auto& [name, mapping] : named) {
    if (mapping->kind != Kind::Map && !(name && mapping->kind == Kind::Null)) {
      refuse(*mapping, fmt::format("a {} has to be a mapping, not {}", what, describe(*mapping)));
    }
    if (name) {
      name_in(*name, id_key);
      continue;
    }
    for (const auto& [key, value] : mapping->entries) {
      const std::string nearest = key->text == id_key ? "" : nearest_name(*key, {id_key});
      if (!nearest.empty()) refuse(*key, fmt::format("a {} has no key '{}'", what, key->text), nearest);
    }
    refuse(*mapping, fmt::format("a {} in a list needs a {}", what, id_key));
  }
  return named;
}

std::string_view usual_spelling(std::string_view key) {
  if (const auto renamed = renamed_keys.find(key); renamed != renamed_keys.end()) return renamed->second;
  if (key == "schedule_interval" || key == "timetable") return "schedule";
  return key == "concurrency" ? "max_active_tasks" : key;
}

bool holds_anchors(const Entry& entry) {
  // An alias shares its anchor's node, which is further up.
  const auto defines = [&](const NodePtr& node) { return node->has_anchor && node->line >= entry.key->line; };
  return defines(entry.value) || std::ranges::any_of(entry.value->items, defines) ||
         std::ranges::any_of(entry.value->entries, defines, &Entry::value);
}

}  // namespace etesian::yaml
