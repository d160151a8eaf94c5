#include "check/facts.hpp"

namespace etesian::check {
namespace {

void add_native_templates(const std::string& field, const Json& value, std::vector<TemplateUse>& uses) {
  if (value.is_structured()) {
    for (const Json& member : value) add_native_templates(field, member, uses);
  } else if (value.is_string() && is_template(value.get_ref<const std::string&>())) {
    uses.push_back({.field = field, .text = value.get<std::string>()});
  }
}

std::vector<TemplateUse> native_templates(const Json& task) {
  std::vector<TemplateUse> uses;
  const auto native = task.find("native");
  if (native == task.end() || !native->is_object()) return uses;
  for (const auto& [field, value] : native->items()) {
    const bool is_text = field == "conf" && value.is_string();
    add_native_templates(field, is_text ? Json::parse(value.get<std::string>(), nullptr, false) : value, uses);
  }
  return uses;
}

TaskFacts read_task_facts(const Json& task, const std::string& dag_id) {
  const auto stated = task.find("facts");
  const bool has_facts = stated != task.end() && stated->is_object();
  TaskFacts facts = has_facts ? stated->get<TaskFacts>() : TaskFacts{};
  facts.skips = skips_of(task);
  facts.external = external_of(task);
  if (!has_facts || !stated->contains("templates")) facts.templates = native_templates(task);
  for (TemplateUse& use : facts.templates) {
    if (use.text) read_template(use, *use.text, dag_id);
    std::ranges::move(std::exchange(use.pulls, {}), std::back_inserter(facts.pulls));
  }
  return facts;
}

template <class Facts, class Read>
Facts or_unknown(Read read) {
  try {
    return read();
  } catch (const Json::exception&) {
    return {};
  } catch (const Failure&) {
    return {};
  }
}

}  // namespace

DagFacts read_facts(const Json& document) {
  auto facts = or_unknown<DagFacts>([&] { return member_or<DagFacts>(document, "facts"); });
  const auto schedule = member_or<Json>(document, "schedule", Json::object());
  facts.schedule_kind = member_or<std::string>(schedule, "kind", "none");
  facts.schedule_zone = member_or(schedule, "timezone", member_or<std::string>(document, "timezone", "UTC"));
  facts.beat = to_text(schedule) + facts.schedule_zone;
  const auto dag_id = member_or<std::string>(document, "dag_id");
  if (!document.contains("tasks")) return facts;
  for (const Json& task : document["tasks"]) {
    facts.tasks.push_back(or_unknown<TaskFacts>([&] { return read_task_facts(task, dag_id); }));
  }
  return facts;
}

}  // namespace etesian::check
