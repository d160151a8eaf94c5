#include "yaml/variables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "yaml/reader.hpp"

namespace etesian::yaml {
namespace {

// Only a parser can tell which references are in a command. So each first becomes a numbered word, "etesianvar7x",
// which is plain text wherever it stands.
constexpr std::string_view stand_in_prefix = "etesianvar";

struct VariableUse {
  /// Part of the file's text.
  std::string_view written;
  std::string_view name;
  /// Null if the variable isn't set.
  const std::string* value = nullptr;
  bool is_in_command = false;
};
using VariableUses = std::vector<VariableUse>;

/// As os.path.expandvars finds them.
VariableUses find_uses(std::string_view text, const Environment& environment) {
  const auto is_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  VariableUses uses;
  bool may_close = true;
  for (size_t at = 0; (at = text.find('$')) != std::string_view::npos;) {
    text.remove_prefix(at);
    const size_t close = may_close && text.starts_with("${") ? text.find('}') : 0;
    may_close = may_close && close != std::string_view::npos;
    const bool is_braced = may_close && close > 0;
    const size_t size = is_braced ? close + 1 : std::find_if_not(text.begin() + 1, text.end(), is_word) - text.begin();
    const std::string_view name = is_braced ? text.substr(2, size - 3) : text.substr(1, size - 1);
    const auto found = environment.find(name);
    if (!name.empty() && name.size() < 256)
      uses.push_back({text.substr(0, size), name, found == environment.end() ? nullptr : &found->second});
    text.remove_prefix(size);
  }
  return uses;
}

/// The text with a stand-in for each use that `is_held` picks, and the value for each other one.
template <class Picker>
std::string with_stand_ins(std::string_view text, const VariableUses& uses, const Picker& is_held) {
  std::string result;
  for (size_t number = 0; number < uses.size() && result.size() <= most_bytes; ++number) {
    const VariableUse& use = uses[number];
    if (use.value == nullptr) continue;
    const auto before = static_cast<size_t>(use.written.data() - text.data());
    result.append(text.substr(0, before))
        .append(is_held(use) ? fmt::format("{}{}x", stand_in_prefix, number) : *use.value);
    text.remove_prefix(before + use.written.size());
  }
  return result.append(text);
}

/// Replaces each stand-in of a scalar by what `choose(use, is_for_shell)` gives. In a command that is every one but
/// those that the shell never sees: inside Jinja's brackets, or in the name of a script.
template <class Chooser>
std::string fill_scalar(const std::string& text, bool is_command, VariableUses& uses, const Chooser& choose) {
  std::string result;
  std::string_view rest = text;
  bool is_in_jinja = false;
  const bool is_shell_text = is_command && !names_a_script(text);
  for (size_t at = 0; (at = rest.find(stand_in_prefix)) != std::string_view::npos;) {
    for (size_t letter = 0; letter + 1 < at; ++letter) {
      const std::string_view pair = rest.substr(letter, 2);
      is_in_jinja = pair == "{{" || pair == "{%" || (is_in_jinja && pair != "}}" && pair != "%}");
    }
    result += rest.substr(0, at);
    rest.remove_prefix(at + stand_in_prefix.size());
    const size_t end = rest.find('x');
    const long long number = end == std::string_view::npos ? -1 : parse_integer(rest.substr(0, end)).value_or(-1);
    if (number < 0 || number >= std::ssize(uses) || uses[static_cast<size_t>(number)].value == nullptr) {
      result += stand_in_prefix;
      continue;
    }
    result += choose(uses[static_cast<size_t>(number)], is_shell_text && !is_in_jinja);
    rest.remove_prefix(end + 1);
  }
  return result.append(rest);
}

/// An alias is filled for each place that it is used in, since one may be a command and another not.
template <class Chooser>
NodePtr fill_node(const NodePtr& node, bool is_command, VariableUses& uses, const Chooser& choose) {
  Node filled = *node;
  if (node->kind == Kind::Text) filled.value = filled.text = fill_scalar(node->text, is_command, uses, choose);
  for (NodePtr& item : filled.items) item = fill_node(item, is_command, uses, choose);
  for (Entry& entry : filled.entries) {
    const bool holds_command = entry.key->text == "bash_command" || (is_command && entry.key->text == "__join__");
    entry = {fill_node(entry.key, false, uses, choose), fill_node(entry.value, holds_command, uses, choose)};
  }
  const auto is_same = [](const Entry& one, const Entry& other) {
    return one.key == other.key && one.value == other.value;
  };
  const bool is_unchanged = filled.text == node->text && filled.items == node->items &&
                            std::ranges::equal(filled.entries, node->entries, is_same);
  return is_unchanged ? node : seal(std::move(filled));
}

}  // namespace

bool names_a_script(const std::string& text) { return text.ends_with(".sh") || text.ends_with(".bash"); }

Result<NodePtr> read_with_variables(std::string_view text, const Path& file, const Surroundings& surroundings) {
  VariableUses uses = find_uses(text, surroundings.environment);
  std::set<std::string_view> names;
  for (const VariableUse& use : uses) {
    if (names.insert(use.name).second) surroundings.note(fmt::format("env:{}", use.name));
  }
  if (std::ranges::none_of(uses, [](const VariableUse& use) { return use.value != nullptr; }))
    return read_document(text, file);

  // This fails for a file that is YAML only once its variables are in it, and then all are replaced.
  const Result<NodePtr> outline =
      read_document(with_stand_ins(text, uses, [](const VariableUse&) { return true; }), file);
  if (outline) {
    fill_node(*outline, false, uses, [](VariableUse& use, bool is_for_shell) {
      use.is_in_command = use.is_in_command || is_for_shell;
      return use.written;
    });
  }
  const auto is_in_command = [](const VariableUse& use) { return use.is_in_command; };
  Result<NodePtr> document = read_document(with_stand_ins(text, uses, is_in_command), file);
  if (!document || std::ranges::none_of(uses, is_in_command)) return document;
  return fill_node(*document, false, uses, [](const VariableUse& use, bool is_for_shell) {
    return is_for_shell ? use.written : std::string_view(*use.value);
  });
}

}  // namespace etesian::yaml
