#include "yaml/reader.hpp"

#include <fmt/format.h>
#include <yaml.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/text.hpp"
#include "yaml/scalars.hpp"

namespace etesian::yaml {
namespace {

std::string from_c(const yaml_char_t* text) { return text != nullptr ? reinterpret_cast<const char*>(text) : ""; }

void set_fault(Node& node, Location where, std::string cause, std::string fix) {
  if (node.fault) return;
  node.fault = std::make_shared<const Diagnostic>(Diagnostic{std::move(where), std::move(cause), std::move(fix)});
}

/// A mapping being read. As in a Python dict, a key keeps its first position and takes its last value.
class Entries {
 public:
  /// The entry that was replaced, if any.
  std::optional<Entry> put(const Entry& entry) {
    const auto [at, is_new] = positions_.try_emplace({entry.key->kind, entry.key->value}, list_.size());
    if (!is_new) return std::exchange(list_[at->second], entry);
    list_.push_back(entry);
    return std::nullopt;
  }
  [[nodiscard]] const std::vector<Entry>& list() const { return list_; }

 private:
  std::vector<Entry> list_;
  std::map<std::pair<Kind, std::string>, size_t> positions_;
};

class DocumentReader {
 public:
  DocumentReader(std::string_view text, const std::string& file)
      : text_(text), file_(std::make_shared<const std::string>(file)) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_encoding(&parser_, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text.data()), text.size());
  }
  DocumentReader(const DocumentReader&) = delete;
  DocumentReader& operator=(const DocumentReader&) = delete;
  ~DocumentReader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  NodePtr read() {
    NodePtr root = seal({.file = file_, .line = 1});
    while (advance() != YAML_STREAM_END_EVENT) {
      if (event_.type != YAML_DOCUMENT_START_EVENT) continue;
      advance();
      const NodePtr document = read_node(1);
      if (document->kind == Kind::Null) continue;
      if (root->kind != Kind::Null) {
        refuse(*document, "the file has a second YAML document", "remove the `---` above, or use two files");
      }
      root = document;
    }
    return root;
  }

 private:
  yaml_event_type_t advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) throw Failure(syntax_error());
    return event_.type;
  }

  [[nodiscard]] Diagnostic syntax_error() const {
    const std::string problem = parser_.problem != nullptr ? parser_.problem : "it cannot be read";
    if (parser_.error == YAML_READER_ERROR) {
      const auto line = std::ranges::count(text_.substr(0, parser_.problem_offset), '\n') + 1;
      return {{*file_, static_cast<int>(line)}, "not text that YAML can hold: " + problem, "save the file as UTF-8"};
    }
    Diagnostic error{{*file_, static_cast<int>(parser_.problem_mark.line) + 1}, "not valid YAML: " + problem};
    if (parser_.context != nullptr) {
      error.cause += fmt::format(", {} that starts on line {}", parser_.context, parser_.context_mark.line + 1);
    }
    error.fix = "indent with spaces, and put quotes round text that has `: ` in it or starts with one of * @ { [ % `";
    if (text_.find(":\u00a0") != std::string_view::npos || text_.find(":\u3000") != std::string_view::npos) {
      error.fix = "a colon is followed by a no-break or full-width space: replace it with a plain one";
    }
    return error;
  }

  void spend(const Node& at, size_t weight) {
    if ((spent_ += weight) <= most_values) return;
    refuse(at, fmt::format("with its aliases written out, the file has over {} values", most_values),
           "repeat less, or split the file");
  }

  static void check_depth(const Node& at, int depth) {
    if (depth > deepest_nesting) refuse(at, fmt::format("values are nested over {} deep", deepest_nesting));
  }

  NodePtr read_node(int depth) {
    Node node{.file = file_, .line = static_cast<int>(event_.start_mark.line) + 1};
    check_depth(node, depth);
    if (event_.type == YAML_ALIAS_EVENT) return follow_alias(node, depth);
    std::string anchor, tag;
    if (event_.type == YAML_SCALAR_EVENT) {
      const auto& scalar = event_.data.scalar;
      anchor = from_c(scalar.anchor), tag = from_c(scalar.tag);
      node.kind = Kind::Text;
      node.value = node.text = std::string(reinterpret_cast<const char*>(scalar.value), scalar.length);
      if (tag.empty() && scalar.style == YAML_PLAIN_SCALAR_STYLE) resolve(node);
    } else if (event_.type == YAML_SEQUENCE_START_EVENT) {
      anchor = from_c(event_.data.sequence_start.anchor), tag = from_c(event_.data.sequence_start.tag);
      node.kind = Kind::List;
      while (advance() != YAML_SEQUENCE_END_EVENT) node.items.push_back(read_node(depth + 1));
    } else {
      anchor = from_c(event_.data.mapping_start.anchor), tag = from_c(event_.data.mapping_start.tag);
      read_map(node, depth);
    }
    spend(node, 1 + node.text.size() / 32);
    if (!tag.empty()) apply_tag(node, tag);
    node.has_anchor = !anchor.empty();
    NodePtr sealed = seal(std::move(node));
    if (!anchor.empty()) anchors_[anchor] = sealed;
    return sealed;
  }

  NodePtr follow_alias(const Node& at, int depth) {
    const std::string name = from_c(event_.data.alias.anchor);
    const auto found = anchors_.find(name);
    if (found == anchors_.end()) {
      refuse(at, fmt::format("the alias *{} has no anchor that ends above it", name), "define it first, with &" + name);
    }
    spend(at, found->second->weight);
    check_depth(at, depth + found->second->depth - 1);
    return found->second;
  }

  static void resolve(Node& node) {
    try {
      resolve_scalar(node);
    } catch (const Failure& failure) {
      node.fault = std::make_shared<const Diagnostic>(failure.diagnostic());
    }
  }

  void read_map(Node& node, int depth) {
    node.kind = Kind::Map;
    Entries all, own;
    while (advance() != YAML_MAPPING_END_EVENT) {
      const bool is_bare = event_.type == YAML_SCALAR_EVENT && event_.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
      const NodePtr key = read_node(depth + 1);
      advance();
      const NodePtr value = read_node(depth + 1);
      if (is_bare && key->text == "<<") {
        merge_into(all, node, *key, value);
      } else {
        add_entry(own, {key, value}, is_bare);
      }
    }
    for (const Entry& entry : own.list()) all.put(entry);
    node.entries = all.list();
  }

  static void add_entry(Entries& entries, const Entry& entry, bool is_bare) {
    const Node& key = *entry.key;
    const auto blame = [&](std::string cause, std::string fix) {
      Node faulty = *entry.value;
      set_fault(faulty, key.where(), std::move(cause), std::move(fix));
      entries.put({entry.key, seal(std::move(faulty))});
    };
    const std::optional<Entry> earlier = entries.put(entry);
    if (key.kind == Kind::Map || key.kind == Kind::List) {
      blame("a key is itself " + describe(key), "put quotes round a value that starts with {{");
    } else if (is_bare && (key.text.starts_with("\u00a0") || key.text.starts_with("\u3000"))) {
      blame("the line is indented with a no-break or full-width space", "indent with plain spaces");
    } else if (earlier && !(entry.value->is_scalar() && earlier->value->kind == entry.value->kind &&
                            earlier->value->value == entry.value->value && !earlier->value->fault)) {
      blame(fmt::format("'{}' is already given on line {}", key.text, earlier->key->line), "remove or rename one");
    }
  }

  static void merge_into(Entries& entries, Node& map, const Node& key, const NodePtr& value) {
    const std::vector<NodePtr> sources = value->kind == Kind::List ? value->items : std::vector{value};
    // Of several mappings, the first wins.
    for (auto source = sources.rbegin(); source != sources.rend(); ++source) {
      if ((*source)->kind != Kind::Map) {
        set_fault(map, key.where(), "<< needs a mapping or a list of mappings, not " + describe(**source), "");
      }
      if (!map.fault) map.fault = (*source)->fault;
      for (const Entry& entry : (*source)->entries) entries.put(entry);
    }
  }

  static void apply_tag(Node& node, const std::string& tag) {
    static const std::map<std::string, Kind, std::less<>> standard = {
        {"null", Kind::Null}, {"bool", Kind::Bool}, {"int", Kind::Int}, {"float", Kind::Float},
        {"str", Kind::Text},  {"seq", Kind::List},  {"map", Kind::Map}, {"timestamp", Kind::Time}};
    constexpr std::string_view prefix = "tag:yaml.org,2002:";
    const std::string name = tag.starts_with(prefix) ? tag.substr(prefix.size()) : tag;
    const std::string shown = name == tag ? tag : "!!" + name;
    const Node bare{.file = node.file, .line = node.line};
    if (const auto wanted = standard.find(name); wanted != standard.end()) {
      if (node.kind == Kind::Text && wanted->second != Kind::Text) resolve(node);
      if (node.kind == Kind::Int && wanted->second == Kind::Float) node.kind = Kind::Float;
      if (node.kind == wanted->second || (node.kind == Kind::Date && wanted->second == Kind::Time)) return;
      set_fault(node, node.where(), fmt::format("{} cannot be read as {}", describe(node), shown), "");
    } else if (name == "!join" || name == "!and" || name == "!or") {
      node = *make_map(bare, {{make_scalar(bare, Kind::Text, "__" + name.substr(1) + "__"), seal(node)}});
    } else if (name.starts_with("python/name:") || name == "python/tuple" || name == "set" || name == "binary") {
      node = {.kind = Kind::Tagged, .value = name, .items = {seal(node)}, .file = bare.file, .line = bare.line};
    } else {
      set_fault(node, node.where(), fmt::format("the tag {} is not known", shown),
                "build an object with __type__, or put quotes round text that starts with !");
    }
  }

  std::string_view text_;
  std::shared_ptr<const std::string> file_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::unordered_map<std::string, NodePtr> anchors_;
  size_t spent_ = 0;
};

}  // namespace

Result<NodePtr> read_document(std::string_view text, const std::string& file) {
  if (text.size() > most_bytes) {
    return Diagnostic{{file}, fmt::format("the file is over {} MiB", most_bytes >> 20), "split it"};
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  try {
    return DocumentReader(text.empty() ? "" : text, file).read();
  } catch (const Failure& failure) {
    return failure.diagnostic();
  }
}

}  // namespace etesian::yaml
