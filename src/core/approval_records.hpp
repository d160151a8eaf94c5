#pragma once

#include "dag/dag.hpp"

namespace etesian {

struct Person {
  std::string id, name;
};
BOOST_DESCRIBE_STRUCT(Person, (), (id, name))

/// The latest question that a task has put to people, and its answer.
struct Approval {
  std::string dag_id, run_id, task_id;
  int map_index = -1;
  int try_number = 0;
  /// Names the request that asked it, so that one repeated after a crash loses no answer.
  std::string origin;
  std::string subject;
  std::optional<std::string> body;
  Names options;
  std::optional<Names> defaults;
  bool multiple = false;
  /// JSON text: each field of the form as {value, description, schema}, and the values alone.
  std::string params = "{}", default_input = "{}";
  /// Anyone may answer if it is empty.
  std::vector<Person> assigned_users;
  Instant created_at;

  std::optional<Instant> responded_at;
  /// Nobody, if time ran out and the defaults were taken.
  std::optional<Person> responded_by;
  std::optional<Names> chosen_options;
  /// JSON text.
  std::string params_input = "{}";
};
BOOST_DESCRIBE_STRUCT(Approval, (),
                      (dag_id, run_id, task_id, map_index, try_number, origin, subject, body, options, defaults,
                       multiple, params, default_input, assigned_users, created_at, responded_at, responded_by,
                       chosen_options, params_input))

/// The command that answers one. Its value is the Approval, and its codes are `not_found`, `forbidden`, `not_waiting`
/// and `refused`. The input must already have passed the schemas of the form.
struct AnswerApproval {
  std::string dag_id, run_id, task_id;
  int map_index = -1;
  Names chosen_options;
  std::string params_input = "{}";
  Person user;
};
BOOST_DESCRIBE_STRUCT(AnswerApproval, (), (dag_id, run_id, task_id, map_index, chosen_options, params_input, user))

}  // namespace etesian
