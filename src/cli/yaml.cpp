#include "cli/yaml.hpp"

#include <yaml.h>

#include <algorithm>
#include <map>

#include "config/user_json.hpp"
#include "yaml/reader.hpp"
#include "yaml/scalars.hpp"

namespace etesian::cli {
namespace {

/// Whether the text would be read back as text if it had no quotes.
bool may_be_bare(const std::string& text) {
  if (text.find_first_of("0123456789=<") == 0) return false;
  yaml::Node node{.text = text};
  yaml::resolve_scalar(node);
  return node.kind == yaml::Kind::Text;
}

class YamlWriter {
 public:
  YamlWriter() {
    yaml_emitter_initialize(&emitter_);
    yaml_emitter_set_unicode(&emitter_, 1);
    yaml_emitter_set_width(&emitter_, -1);
    const auto append = [](void* text, unsigned char* bytes, size_t size) {
      static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), size);
      return 1;
    };
    yaml_emitter_set_output(&emitter_, append, &text_);
  }
  YamlWriter(const YamlWriter&) = delete;
  YamlWriter& operator=(const YamlWriter&) = delete;
  ~YamlWriter() { yaml_emitter_delete(&emitter_); }

  std::string document(const Json& value) {
    emit(yaml_stream_start_event_initialize(&event_, YAML_UTF8_ENCODING));
    emit(yaml_document_start_event_initialize(&event_, nullptr, nullptr, nullptr, 1));
    write(value);
    emit(yaml_document_end_event_initialize(&event_, 1));
    return text_.substr(0, text_.size() - 1);
  }

 private:
  void emit(int is_made) {
    if (is_made == 0 || yaml_emitter_emit(&emitter_, &event_) == 0)
      throw Failure("the result cannot be written as YAML");
  }

  void write_scalar(const std::string& text, bool is_bare) {
    const bool has_control = std::ranges::any_of(text, [](unsigned char letter) { return letter < ' '; });
    emit(yaml_scalar_event_initialize(&event_, nullptr, nullptr, reinterpret_cast<const yaml_char_t*>(text.c_str()),
                                      static_cast<int>(text.size()), is_bare ? 1 : 0, 1,
                                      has_control ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE));
  }

  void write(const Json& value) {
    if (value.is_object()) {
      std::map<std::string, const Json*> sorted;
      for (const auto& [key, member] : value.items()) sorted.emplace(key, &member);
      emit(yaml_mapping_start_event_initialize(&event_, nullptr, nullptr, 1, YAML_BLOCK_MAPPING_STYLE));
      for (const auto& [key, member] : sorted) {
        write(Json(key));
        write(*member);
      }
      emit(yaml_mapping_end_event_initialize(&event_));
    } else if (value.is_array()) {
      emit(yaml_sequence_start_event_initialize(&event_, nullptr, nullptr, 1, YAML_BLOCK_SEQUENCE_STYLE));
      for (const Json& item : value) write(item);
      emit(yaml_sequence_end_event_initialize(&event_));
    } else if (value.is_string()) {
      // libyaml takes only UTF-8, and this replaces what isn't.
      const auto text = Json::parse(to_text(value)).get<std::string>();
      write_scalar(text, may_be_bare(text));
    } else {
      write_scalar(to_python_text(value), true);
    }
  }

  yaml_emitter_t emitter_{};
  yaml_event_t event_{};
  std::string text_;
};

Json from_yaml(const yaml::Node& node) {
  using yaml::Kind;
  if (node.kind == Kind::Tagged) yaml::refuse(node, "a value has a tag that only Python knows", "remove the tag");
  if (node.kind == Kind::Null) return nullptr;
  if (node.kind == Kind::Bool) return node.value == "true";
  if ((node.kind == Kind::Int || node.kind == Kind::Float) && parse_user_json(node.text)) {
    return Json::binary({node.text.begin(), node.text.end()});
  }
  if (node.is_scalar()) return node.text;
  Json value = node.kind == Kind::Map ? Json::object() : Json::array();
  for (const yaml::NodePtr& item : node.items) value.push_back(from_yaml(*item));
  for (const auto& [key, member] : node.entries) value[key->text] = from_yaml(*member);
  return value;
}

}  // namespace

std::string to_yaml(const Json& value) { return YamlWriter().document(value); }

Result<Json> parse_yaml(const std::string& text) {
  try {
    const yaml::NodePtr root = yaml::read_document(text, "").value();
    if (root->fault) return *root->fault;
    return from_yaml(*root);
  } catch (const Failure& failure) {
    return failure.diagnostic();
  }
}

}  // namespace etesian::cli
