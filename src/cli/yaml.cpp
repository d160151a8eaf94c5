#include "cli/yaml.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "config/user_json.hpp"

namespace etesian::cli {
namespace {

std::optional<bool> yaml_boolean(std::string_view text) {
  const std::string word = lower(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return std::nullopt;
}

void emit_string(YAML::Emitter& out, const std::string& text) {
  // yaml-cpp leaves "True" and "128" bare, and they would be read back as other types.
  const bool has_control = std::ranges::any_of(text, [](unsigned char letter) { return letter < ' '; });
  if (has_control) {
    out << YAML::DoubleQuoted;
  } else if (text.empty() || text.find_first_of("0123456789+-.=<") == 0 || yaml_boolean(text)) {
    out << YAML::SingleQuoted;
  }
  out << text;
}

void emit(YAML::Emitter& out, const Json& value) {
  if (value.is_structured() && value.empty()) out << YAML::Flow;
  if (value.is_object()) {
    std::map<std::string, const Json*> sorted;
    for (const auto& [key, member] : value.items()) sorted.emplace(key, &member);
    out << YAML::BeginMap;
    for (const auto& [key, member] : sorted) {
      emit_string(out, key);
      emit(out, *member);
    }
    out << YAML::EndMap;
  } else if (value.is_array()) {
    out << YAML::BeginSeq;
    for (const Json& item : value) emit(out, item);
    out << YAML::EndSeq;
  } else if (value.is_string()) {
    emit_string(out, value.get<std::string>());
  } else if (value.is_null()) {
    out << YAML::LowerNull << YAML::Null;
  } else {
    out << to_python_text(value);
  }
}

Json from_yaml_scalar(const YAML::Node& node) {
  const std::string& text = node.Scalar();
  if (node.Tag() != "?") return text;
  if (const std::optional<bool> truth = yaml_boolean(text)) return *truth;
  const Result<Json> number = parse_user_json(text);
  const bool is_number = number && (number->is_number() || number->is_binary());
  return is_number ? Json::binary({text.begin(), text.end()}) : Json(text);
}

/// `budget` bounds the work, because aliases can make a short file stand for an endless one.
Json from_yaml(const YAML::Node& node, int depth, long& budget) {
  if (depth > 100 || --budget < 0) throw YAML::Exception(node.Mark(), "it is nested or repeated too much");
  if (node.IsScalar()) return from_yaml_scalar(node);
  if (node.IsNull()) return nullptr;
  Json value = node.IsMap() ? Json::object() : Json::array();
  for (const auto& item : node) {
    if (node.IsSequence()) {
      value.push_back(from_yaml(item, depth + 1, budget));
      continue;
    }
    Json member = from_yaml(item.second, depth + 1, budget);
    if (item.first.Scalar() != "<<") {
      value[item.first.as<std::string>()] = std::move(member);
      continue;
    }
    for (const Json& merged : member.is_array() ? member : Json::array({member})) {
      for (const auto& [key, inherited] : merged.items()) value.emplace(key, Json(inherited));
    }
  }
  return value;
}

}  // namespace

std::string to_yaml(const Json& value) {
  YAML::Emitter out;
  emit(out, value);
  return out.c_str();
}

Result<Json> parse_yaml(const std::string& text) {
  try {
    long budget = 1'000'000;
    return from_yaml(YAML::Load(text), 0, budget);
  } catch (const YAML::Exception& error) {
    return Diagnostic{.where = {.line = error.mark.line + 1}, .cause = "not valid YAML: " + error.msg};
  }
}

}  // namespace etesian::cli
