#include "yaml/definition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "base/text.hpp"
#include "yaml/conversion.hpp"
#include "yaml/dag_reader.hpp"
#include "yaml/reader.hpp"
#include "yaml/variables.hpp"

namespace etesian::yaml {
namespace {

NodePtr load_document(const Path& file, const Surroundings& surroundings) {
  const Result<std::string> text = read_text_file(file);
  if (!text) throw Failure(Diagnostic{{file}, text.error().cause, text.error().fix});
  return read_with_variables(*text, file, surroundings).value();
}

void require_sound_map(const Node& node, std::string_view what) {
  if (node.fault) throw Failure(*node.fault);
  if (node.kind == Kind::Map || node.kind == Kind::Null) return;
  refuse(node, fmt::format("{} has to be a mapping, not {}", what, describe(node)));
}

using Merge = std::function<NodePtr(const std::string& key, const NodePtr& over, const NodePtr& under)>;

/// The entries of `over`, then those of `under` that it lacks. `both` settles a key that they share.
NodePtr overlay(const NodePtr& over, const NodePtr& under, const Merge& both) {
  if (!over || over->kind == Kind::Null) return under ? under : over;
  if (!under || over->kind != Kind::Map) return over;
  std::vector<Entry> entries = over->entries;
  std::unordered_map<std::string, size_t> positions;
  for (size_t at = 0; at < entries.size(); ++at) positions.emplace(entries[at].key->text, at);
  for (const Entry& entry : under->entries) {
    if (const auto shared = positions.find(entry.key->text); shared != positions.end()) {
      entries[shared->second].value = both(entry.key->text, entries[shared->second].value, entry.value);
    } else {
      entries.push_back(entry);
    }
  }
  return make_map(*over, std::move(entries));
}

/// As `overlay`, for the arguments of a DAG or a task. One in `over` also hides its other spellings.
NodePtr overlay_arguments(const NodePtr& over, const NodePtr& under, const Merge& both) {
  if (!over || !under || over->kind != Kind::Map || under->kind != Kind::Map) return overlay(over, under, both);
  std::set<std::string_view> written, meant;
  for (const Entry& entry : over->entries) {
    written.insert(entry.key->text);
    meant.insert(usual_spelling(entry.key->text));
  }
  std::vector<Entry> entries = under->entries;
  std::erase_if(entries, [&](const Entry& entry) {
    return !written.contains(entry.key->text) && meant.contains(usual_spelling(entry.key->text));
  });
  return overlay(over, make_map(*under, std::move(entries)), both);
}

NodePtr keep_upper(const std::string& /*key*/, const NodePtr& over, const NodePtr& /*under*/) { return over; }

NodePtr merge_deeply(const std::string& /*key*/, const NodePtr& over, const NodePtr& under) {
  return over->is_plain_map() && under->is_plain_map() ? overlay(over, under, merge_deeply) : over;
}

NodePtr merge_arguments(const std::string& /*key*/, const NodePtr& over, const NodePtr& under) {
  if (over->kind == Kind::Null) return under;
  return over->is_plain_map() && under->is_plain_map() ? overlay_arguments(over, under, merge_deeply) : over;
}

/// A list of tasks replaces the default one, unless some of them are incomplete and so can only be meant as changes.
NodePtr merge_tasks(const NodePtr& over, const NodePtr& under) {
  const NodePtr own = make_map(*over, by_name(over, "task_id"));
  const bool is_complete = std::ranges::all_of(
      own->entries, [](const Entry& task) { return task.value->find("operator") || task.value->find("decorator"); });
  if (is_complete && (over->kind != Kind::Map || under->kind != Kind::Map)) return over;
  return overlay(own, make_map(*under, by_name(under, "task_id")), merge_arguments);
}

NodePtr merge_defaults_files(const std::string& key, const NodePtr& over, const NodePtr& under) {
  if (key == "default_args") return overlay_arguments(over, under, keep_upper);
  if (key != "tags" || over->kind != Kind::List) return over;
  std::vector<NodePtr> tags = under->items;
  tags.insert(tags.end(), over->items.begin(), over->items.end());
  return make_list(*over, std::move(tags));
}

/// The nearest comes first.
std::vector<Path> folders_with_defaults(const Path& file, const Path& root) {
  const Path top = (root / "").lexically_normal().parent_path();
  std::vector<Path> folders;
  for (Path at = file.lexically_normal(); at.has_relative_path();) {
    at = folders.emplace_back(at.parent_path());
    if (at == top) return folders;
  }
  if (folders.empty()) return {top};
  return {folders.front(), top};
}

NodePtr shared_defaults(const Path& file, const Surroundings& surroundings) {
  NodePtr merged = surroundings.defaults ? simplify(surroundings.defaults) : nullptr;
  if (merged) return merged;
  for (const Path& folder : folders_with_defaults(file, surroundings.defaults_root)) {
    for (const char* name : {"defaults.yml", "defaults.yaml"}) {
      surroundings.note("path:" + (folder / name).string());
      if (std::error_code absent; !exists(folder / name, absent)) continue;
      const NodePtr defaults = simplify(load_document(folder / name, surroundings));
      require_sound_map(*defaults, name);
      merged = overlay_arguments(merged, defaults, merge_defaults_files);
      break;
    }
  }
  return merged;
}

class FileReader {
 public:
  explicit FileReader(const Surroundings& surroundings) : surroundings_(surroundings) {}

  Definitions read(const Path& file, NodePtr document) {
    reporting([&] {
      document = simplify(document ? document : load_document(file, surroundings_));
      if (document->kind != Kind::Map) require_sound_map(*document, "a file of DAGs");
      read_defaults(file, document->find("default"));
      for (const Entry& entry : document->entries) {
        if (spent_ <= most_values) reporting([&] { read_entry(entry); });
      }
    });
    return std::move(found_);
  }

 private:
  void reporting(const std::function<void()>& step) {
    try {
      step();
    } catch (const Failure& failure) {
      add_once(found_.errors, failure.diagnostic());
    }
  }

  /// A fault in the defaults is met once for each DAG.
  void add_once(std::vector<Diagnostic>& list, const Diagnostic& diagnostic) {
    if (reported_.insert(to_string(diagnostic)).second) list.push_back(diagnostic);
  }

  void read_defaults(const Path& file, const NodePtr& block) {
    if (block) require_sound_map(*block, "default");
    // As in dag-factory: the block's default_args beat those of the files, but the files' other keys beat the block's.
    const NodePtr files = shared_defaults(file, surroundings_);
    defaults_ = block;
    if (!files) return;
    std::vector<Entry> arguments, settings;
    for (const Entry& entry : files->entries)
      (entry.key->text == "default_args" ? arguments : settings).push_back(entry);
    defaults_ = overlay(block, make_map(*files, std::move(arguments)), merge_defaults_files);
    file_settings_ = make_map(*files, std::move(settings));
  }

  void read_entry(const Entry& entry) {
    const std::string& name = entry.key->text;
    const Node& own = *entry.value;
    const bool is_aside = (name.starts_with("x-") || name.starts_with('.')) && holds_anchors(entry);
    if (name == "default" || name == "task_groups" || is_aside) return;
    const auto has_tasks = [](const NodePtr& node) { return node && (node->find("tasks") || node->find("in_order")); };
    if (holds_anchors(entry) && (own.kind != Kind::Map || !(has_tasks(entry.value) || has_tasks(defaults_)))) return;
    found_.ids.push_back(name);
    if (own.fault) throw Failure(*own.fault);
    if (own.kind != Kind::Map) {
      refuse(*entry.key, fmt::format("'{}' is at the top, so it has to be a DAG, but it is {}", name, describe(own)),
             "indent it under its DAG or under `default`");
    }
    if (name == "default_args" || (!has_tasks(entry.value) && lower(name).starts_with("de") && name.size() < 10 &&
                                   !suggest(name, {"default"}).empty())) {
      refuse(*entry.key, fmt::format("'{}' is at the top, so it would be a DAG", name),
             name == "default_args" ? "indent it under its DAG or under `default`" : "did you mean 'default'?");
    }

    std::vector<Diagnostic> warnings;
    const auto under_files = [&](const std::string& key, const NodePtr& over, const NodePtr& under) {
      if (!own.find(key) && !(over->is_scalar() && over->value == under->value)) {
        warnings.push_back(
            {under->where(),
             fmt::format("{} in `default` gives way to that in {}, as in dag-factory", key, to_string(over->where())),
             "set it in one of the two, or in each DAG"});
      }
      if (key == "default_args") return merge_arguments(key, over, under);
      return key == "tasks" ? merge_tasks(over, under) : merge_deeply(key, over, under);
    };
    const NodePtr merged =
        overlay_arguments(overlay_arguments(entry.value, file_settings_, keep_upper), defaults_, under_files);
    spend(*entry.key, merged->weight);
    DagDefinition dag = read_dag(*entry.key, *merged, surroundings_, warnings);
    if (dag.tasks.empty())
      warnings.push_back({dag.where, fmt::format("DAG '{}' has no tasks", name), "list them in `tasks`"});
    size_t inherited = 0;
    for (const Argument& argument : dag.default_args) inherited += argument.value->weight;
    for (const GroupDefinition& group : dag.groups) {
      for (const Argument& argument : group.default_args) inherited += argument.value->weight;
    }
    spend(*entry.key, (inherited * dag.tasks.size() + dag.links.size()) / 8);
    for (const Diagnostic& warning : warnings) add_once(found_.warnings, warning);
    found_.dags.push_back(std::move(dag));
  }

  /// Counts values against the file's limit. Defaults count once for each DAG that gets them, as aliases do.
  void spend(const Node& at, size_t weight) {
    if ((spent_ += weight) <= most_values) return;
    refuse(at, fmt::format("with their defaults, the DAGs up to here have over {} values", most_values),
           "split the file");
  }

  const Surroundings& surroundings_;
  NodePtr defaults_, file_settings_;
  Definitions found_;
  std::set<std::string> reported_;
  size_t spent_ = 0;
};

}  // namespace

Definitions read_definitions(const Path& file, const Surroundings& surroundings) {
  surroundings.note("path:" + file.string());
  return FileReader(surroundings).read(file, nullptr);
}

Definitions read_definitions(const NodePtr& document, const Surroundings& surroundings) {
  return FileReader(surroundings).read({}, document);
}

}  // namespace etesian::yaml
