#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "base/result.hpp"

namespace etesian::yaml {

/// What a node's `value` holds, by kind.
enum class Kind {
  Null,
  /// "true" or "false".
  Bool,
  /// Decimal digits, of any length.
  Int,
  /// As Python's float() reads it.
  Float,
  Text,
  /// ISO 8601. A Time has an offset only if one was written.
  Date,
  Time,
  /// An instant in ISO 8601; `text` is its time zone.
  Moment,
  /// Seconds.
  Span,
  List,
  Map,
  /// A tag that only Python can build, such as "python/name:a.b". The value that it tags is the only one of `items`.
  Tagged,
  /// A Python object that a loader script passed in. `value` is the number by which the script finds it again.
  Foreign,
};

struct Node;
/// Nodes never change, so an alias shares its anchor's.
using NodePtr = std::shared_ptr<const Node>;

struct Entry {
  NodePtr key, value;
};

struct Node {
  Kind kind = Kind::Null;
  std::string value;
  /// A scalar as it was written, less its quotes.
  std::string text;
  std::vector<NodePtr> items;
  std::vector<Entry> entries;
  std::shared_ptr<const std::string> file;
  int line = 0;

  // These three cover all that is inside the node, through aliases too.
  size_t weight = 1;
  int depth = 1;
  /// The first thing that can't be read. It is kept, not thrown, so that it breaks only the DAGs that hold it.
  std::shared_ptr<const Diagnostic> fault;
  bool has_anchor = false;

  [[nodiscard]] Location where() const { return {file ? *file : "", line}; }
  [[nodiscard]] bool is_scalar() const { return kind > Kind::Null && kind <= Kind::Time; }
  /// A mapping that is data, as against a `__type__` or the like, which stands for some other value.
  [[nodiscard]] bool is_plain_map() const;
  /// The value under a key; null if there is none, or this is no mapping.
  [[nodiscard]] NodePtr find(std::string_view key) const;
};

/// Finishes a node: works out its `weight`, `depth` and `fault` from its children.
[[nodiscard]] NodePtr seal(Node node);

/// A new scalar, list or mapping, with the file and line of `at`.
[[nodiscard]] NodePtr make_scalar(const Node& at, Kind kind, std::string value);
[[nodiscard]] NodePtr make_list(const Node& at, std::vector<NodePtr> items);
[[nodiscard]] NodePtr make_map(const Node& at, std::vector<Entry> entries);

[[noreturn]] void refuse(const Node& at, std::string cause, std::string fix = {});

/// "a list", "the text 'abc'", for messages.
[[nodiscard]] std::string describe(const Node& node);

/// The value as JSON, if Python's json module would give it back unchanged. See config/user_json.hpp for its numbers.
[[nodiscard]] std::optional<Json> to_plain_json(const Node& node);

}  // namespace etesian::yaml
