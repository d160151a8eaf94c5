#pragma once

#include "sdk/model.hpp"

namespace etesian::inline v1::detail {

/// Answers the requests of docs/protocol.md: the real engine, or a unit test's.
class Engine {
 public:
  virtual ~Engine() = default;

  /// Throws a ValueError if the request is refused.
  virtual Json ask(const std::string& method, Json members) = 0;
};

/// One attempt or callback.
struct Session {
  std::shared_ptr<Engine> engine;
  std::shared_ptr<Graph> graph;
  Json job;

  [[nodiscard]] int map_index() const;
  /// Null if it is missing.
  [[nodiscard]] Value evaluate(const Source& source) const;
  [[nodiscard]] Value xcom(const std::string& task_id, const std::string& key, bool is_mapped) const;
};

/// What one call of a task's function leaves.
struct Effects {
  Value result;
  /// The members of the protocol's *result* but `outcome`.
  Json members = Json::object();
};

/// Calls the function once, and lets what it throws pass. Nothing means that a sensor must poke again.
[[nodiscard]] std::optional<Effects> call_once(const PlacedTask& task, Context& context);

/// Reads "2024-03-05", or "2024-03-05T06:30:00" with any fraction, as UTC.
[[nodiscard]] Instant read_instant(const std::string& text);
/// As `strftime` does, in UTC.
[[nodiscard]] std::string format_instant(Instant instant, const char* format);
[[nodiscard]] std::string iso_instant(Instant instant);

[[nodiscard]] std::vector<Maker>& registered_makers();
[[nodiscard]] std::vector<Dag> make_dags(const Maker& maker);

/// The whole of a DAG program.
int run_program(int argc, char** argv);

}  // namespace etesian::inline v1::detail
