#include "config/redaction.hpp"

#include <utility>

namespace etesian {
namespace {

void redact_tree(Json& value, bool is_sensitive, const Masker& masker, const SecretRules& rules) {
  if (value.is_string()) {
    value = is_sensitive ? "***" : masker.mask(value.get_ref<const std::string&>());
  } else if (value.is_number()) {
    if (masker.mask(to_text(value)) == "***") value = "***";
  } else if (value.is_array()) {
    for (Json& item : value) redact_tree(item, is_sensitive, masker, rules);
  } else if (value.is_object()) {
    Json members = Json::object();
    for (auto member = value.begin(); member != value.end(); ++member) {
      redact_tree(*member, is_sensitive || rules.is_sensitive(member.key()), masker, rules);
      members[masker.mask(member.key())] = std::move(*member);
    }
    value = std::move(members);
  }
}

void shorten_field(Json& field, size_t longest) {
  const std::string text = field.is_string() ? field.get<std::string>() : to_text(field);
  size_t characters = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if ((text[at] & 0xC0) == 0x80 || characters++ < longest) continue;
    field = text.substr(0, at) + "... (cut to [core] max_templated_field_length)";
    return;
  }
}

}  // namespace

Json safe_to_show(Json rendered, const Masker& masker, const Settings& settings) {
  redact_tree(rendered, false, masker, SecretRules(settings));
  const auto longest = static_cast<size_t>(settings.integer("core", "max_templated_field_length"));
  if (rendered.contains("fields")) {
    for (Json& field : rendered["fields"]) shorten_field(field, longest);
  }
  return rendered;
}

}  // namespace etesian
