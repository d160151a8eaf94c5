#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "etesian/context.hpp"
#include "etesian/value.hpp"

namespace etesian::inline v1 {

namespace detail {
struct Graph;
struct Source;
using SourcePtr = std::shared_ptr<const Source>;

/// A task or a group in a DAG.
struct Anchor {
  std::weak_ptr<Graph> graph;
  std::string id;
  bool is_group = false;
};
}  // namespace detail

/// Tasks that are in a DAG: an Output's task, a Group, or several of those.
class Node {
 public:
  /// For a number of tasks that is known only when the DAG is built.
  ///
  ///   std::vector<Node> loads;
  ///   for (const auto& table : tables) loads.push_back(dag.add(load(table)));
  ///   start >> Node(loads) >> end;
  explicit Node(const std::vector<Node>& nodes);
  Node(const Node&);
  Node& operator=(const Node&);
  ~Node();

 protected:
  Node();

  friend struct detail::Access;
  std::vector<detail::Anchor> anchors_;
};

/// Puts every task of `after` after every task of `before`, and gives `after`.
///
///   extract >> transform >> load;
Node operator>>(const Node& before, const Node& after);

///   start >> together(orders, customers) >> end;
template <class... Nodes>
[[nodiscard]] Node together(const Nodes&... nodes) {
  return Node(std::vector<Node>{nodes...});
}

/// A Jinja template. Joining an Output to it puts the value there, and makes the task that uses it wait for that value.
///
///   Text command = "gzip " + path + " # {{ ds }}";
class Text {
 public:
  Text();
  Text(const char* source);
  Text(std::string source);
  Text(const Text&);
  Text& operator=(const Text&);
  ~Text();

  ///   total.as_template().source() == "{{ ti.xcom_pull(task_ids='total') }}"
  [[nodiscard]] const std::string& source() const { return source_; }

 private:
  friend Text operator+(const Text& left, const Text& right);
  friend struct detail::Access;

  std::string source_;
  std::vector<detail::SourcePtr> inputs_;
};
[[nodiscard]] Text operator+(const Text& left, const Text& right);

/// An Output, whatever its type.
class AnyOutput : public Node {
 public:
  explicit AnyOutput(detail::SourcePtr source);
  AnyOutput(const AnyOutput&);
  AnyOutput& operator=(const AnyOutput&);
  ~AnyOutput();

  /// The id of the task that gives it, with its groups; "" for a param.
  ///
  ///   branch("pick", [id = fast.task_id()] { return id; })
  [[nodiscard]] std::string task_id() const;

  /// For the library's own templates.
  [[nodiscard]] const detail::SourcePtr& source() const { return source_; }

 protected:
  template <class T>
  T read(const Context& context) const {
    std::optional<T> result;
    read_value(context, detail::type_of<T>(), Context::keep<T>, &result);
    return std::move(*result);
  }
  [[nodiscard]] Text text(bool as_json) const;

  /// What `->` points to, made on first use.
  mutable std::shared_ptr<const void> members_;

 private:
  void read_value(const Context& context, const detail::Type& type, Context::Keep convert, void* result) const;

  detail::SourcePtr source_;
};

/// A value of type T that will exist when the DAG runs: a task's result, a member of one, or a param.
/// Giving it to a task adds the edge.
///
///   Output<Stats> stats = dag.add(task("count", count));
///   dag.add(task("check", check, stats));
///   dag.add(bash("show", "echo " + stats->rows));
template <class T>
class Output : public AnyOutput {
  static constexpr void require_value() {
    static_assert(!std::is_void_v<T>, "etesian: this task returns nothing; to run a task after it, use >>");
  }

 public:
  using Type = T;
  using AnyOutput::AnyOutput;

  /// The value itself, in a running task or callback. Throws a ValueError if it is missing or is not a T.
  ///
  ///   .on_success = {[stats](Context& context) { notify(stats.value(context).rows); }}
  [[nodiscard]] T value(const Context& context) const {
    require_value();
    if constexpr (!std::is_void_v<T>) return read<T>(context);
  }
  /// As value, but nothing if the task left no result, as when it was skipped.
  ///
  ///   int rows = stats->rows.find(context).value_or(0);
  [[nodiscard]] auto find(const Context& context) const {
    require_value();
    if constexpr (!std::is_void_v<T>) return read<std::optional<T>>(context);
  }

  /// The template that prints it. An Output turns into this wherever a Text is wanted.
  ///
  ///   bash("show", "echo \"$NAME\"", {.env = {{"NAME", name.as_template()}}})
  [[nodiscard]] Text as_template() const {
    require_value();
    return text(false);
  }
  operator Text() const { return as_template(); }
  /// The template that prints it as JSON.
  ///
  ///   bash("post", "curl -d \"$BODY\" $URL", {.env = {{"BODY", stats.as_json()}}})
  [[nodiscard]] Text as_json() const {
    require_value();
    return text(true);
  }

  /// A struct's member, as an Output of that member's type.
  ///
  ///   Output<int> rows = stats->rows;
  const auto* operator->() const {
    static_assert(detail::Listed<T>, "etesian: -> needs an Output of a struct that ETESIAN_MEMBERS describes");
    using Members = decltype(etesian_outputs(static_cast<const T*>(nullptr), *this));
    if (!members_) members_.reset(new Members(etesian_outputs(static_cast<const T*>(nullptr), *this)));
    return static_cast<const Members*>(members_.get());
  }
};

namespace detail {
SourcePtr member_source(const AnyOutput& whole, const char* name, const Type& type);

template <class Member>
Output<Member> member_of(const AnyOutput& whole, const char* name) {
  return Output<Member>(member_source(whole, name, type_of<Member>()));
}
}  // namespace detail

}  // namespace etesian::inline v1

/// Lets tasks take and return a struct, which is stored as a JSON object. Put it after the struct, in the same
/// namespace, and list every member.
///
///   struct Stats {
///     int rows;
///     std::string path;
///   };
///   ETESIAN_MEMBERS(Stats, rows, path);
#define ETESIAN_MEMBERS(Struct, ...)                                                                 \
  struct Struct##_members {                                                                          \
    ETESIAN_EACH(ETESIAN_DECLARE_OUTPUT, Struct, __VA_ARGS__)                                        \
  };                                                                                                 \
  template <class EtesianVisit>                                                                      \
  const char* etesian_visit(const Struct*, EtesianVisit etesian_on_member) {                         \
    ETESIAN_EACH(ETESIAN_VISIT_MEMBER, Struct, __VA_ARGS__)                                          \
    return #Struct;                                                                                  \
  }                                                                                                  \
  template <class EtesianOutput>                                                                     \
  Struct##_members etesian_outputs(const Struct*, const EtesianOutput& etesian_whole) {              \
    return {ETESIAN_EACH(ETESIAN_MAKE_OUTPUT, Struct, __VA_ARGS__)};                                 \
  }                                                                                                  \
  static_assert(                                                                                     \
      []<class EtesianStruct>(EtesianStruct*) {                                                      \
        return !requires { EtesianStruct{ETESIAN_EACH(ETESIAN_ANY_VALUE, Struct, __VA_ARGS__){}}; }; \
      }(static_cast<Struct*>(nullptr)),                                                              \
      "etesian: ETESIAN_MEMBERS leaves out a member of " #Struct ", which would be lost between tasks")

#define ETESIAN_DECLARE_OUTPUT(Struct, member) ::etesian::Output<decltype(Struct::member)> member;
#define ETESIAN_VISIT_MEMBER(Struct, member) etesian_on_member(#member, &Struct::member);
#define ETESIAN_MAKE_OUTPUT(Struct, member) \
  ::etesian::detail::member_of<decltype(Struct::member)>(etesian_whole, #member),
#define ETESIAN_ANY_VALUE(Struct, member) {},

// Applies a macro to each of up to 86 members. Each rescan takes one more.
#define ETESIAN_EACH(macro, Struct, ...) ETESIAN_RESCAN_64(ETESIAN_EACH_STEP(macro, Struct, __VA_ARGS__))
#define ETESIAN_EACH_STEP(macro, Struct, member, ...) \
  macro(Struct, member) __VA_OPT__(ETESIAN_EACH_AGAIN ETESIAN_PARENTHESES(macro, Struct, __VA_ARGS__))
#define ETESIAN_EACH_AGAIN() ETESIAN_EACH_STEP
#define ETESIAN_PARENTHESES ()
#define ETESIAN_RESCAN_64(...) ETESIAN_RESCAN_16(ETESIAN_RESCAN_16(ETESIAN_RESCAN_16(ETESIAN_RESCAN_16(__VA_ARGS__))))
#define ETESIAN_RESCAN_16(...) ETESIAN_RESCAN_4(ETESIAN_RESCAN_4(ETESIAN_RESCAN_4(ETESIAN_RESCAN_4(__VA_ARGS__))))
#define ETESIAN_RESCAN_4(...) ETESIAN_RESCAN(ETESIAN_RESCAN(ETESIAN_RESCAN(ETESIAN_RESCAN(__VA_ARGS__))))
#define ETESIAN_RESCAN(...) __VA_ARGS__
