#include "yaml/signs.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace etesian::yaml {
namespace {

bool is_removed_variable(std::string_view name) {
  static const std::set<std::string, std::less<>> dates = {"next_ds", "prev_ds", "tomorrow_ds", "yesterday_ds"};
  static const std::set<std::string, std::less<>> others = {"conf",
                                                            "execution_date",
                                                            "next_execution_date",
                                                            "prev_execution_date",
                                                            "prev_execution_date_success",
                                                            "triggering_dataset_events"};
  return others.contains(name) || dates.contains(name.substr(0, name.size() - (name.ends_with("_nodash") ? 7 : 0)));
}

bool is_name_letter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter >= 0x80; }

/// The names, with their dots, that a template uses outside its strings. Those of keyword arguments are left out.
std::vector<std::string> names_in_template(std::string_view text) {
  std::vector<std::string> names;
  bool is_code = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    if (!is_code) {
      is_code = rest.starts_with("{{") || rest.starts_with("{%");
    } else if (rest.starts_with("}}") || rest.starts_with("%}")) {
      is_code = false;
    } else if (rest[0] == '"' || rest[0] == '\'') {
      while (++at < text.size() && text[at] != rest[0]) at += text[at] == '\\' ? 1 : 0;
    } else if (is_name_letter(rest[0]) || rest[0] == '.') {
      const auto end = std::ranges::find_if(rest, [](char letter) { return !is_name_letter(letter) && letter != '.'; });
      const std::string_view after = trim(std::string_view(end, rest.end()).substr(0, 20));
      if (!after.starts_with('=') || after.starts_with("==")) names.emplace_back(rest.begin(), end);
      at += end - rest.begin() - 1;
    }
  }
  return names;
}

}  // namespace

std::vector<Sign> signs_of(const DagDefinition& dag) {
  std::vector<Sign> signs;
  if (const Argument* old = find_argument(dag.arguments, "schedule_interval"))
    signs.push_back({2, old->name, dag.where});
  for (const TaskDefinition& task : dag.tasks) {
    const std::string module = task.maker.substr(0, task.maker.rfind('.'));
    const bool is_old = module.ends_with("_operator") || module.ends_with("_sensor") || module.ends_with(".dummy");
    if (is_old) signs.push_back({2, task.maker, {task.where.file, task.maker_line}});
  }
  return signs;
}

std::optional<Sign> sign_in_template(const std::string& text, const Location& where) {
  std::set<std::string> variables;
  std::optional<std::string> attribute;
  for (const std::string& name : names_in_template(text)) {
    const std::vector<std::string> parts = split(name + ".", '.');
    if (name == "include" && text.find("{%") != std::string::npos) throw NeedsPython{where, "a template's include"};
    if (is_removed_variable(parts[0])) variables.insert(parts[0]);
    const bool is_record = parts[0] == "dag_run" || parts[0] == "ti" || parts[0] == "task_instance";
    if (is_record && parts.size() > 1 && parts[1] == "execution_date" && !attribute)
      attribute = parts[0] + "." + parts[1];
  }
  if (variables.empty() && !attribute) return std::nullopt;
  // A statement may define the name itself, and a comment may hide it.
  if (text.find("{%") != std::string::npos || text.find("{#") != std::string::npos) {
    throw NeedsPython{where, "a template's statements"};
  }
  return Sign{2, variables.empty() ? *attribute : *variables.begin(), where};
}

}  // namespace etesian::yaml
