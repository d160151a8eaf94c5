#include "check/checks.hpp"
#include "check/wording.hpp"

namespace etesian::check {
namespace {

Finding describe_callback(Culprit culprit, const std::string& owner, const BadCallback& callback) {
  return finding_at(culprit, Code::CallbackSignature, Severity::Error,
                    fmt::format("{} of {} is called with one argument, the context, which {}{} cannot accept",
                                callback.argument, owner, callback.name, callback.signature),
                    fmt::format("make it {}(context), and give any other parameter a default",
                                callback.name == "<lambda>" ? "a function like notify" : callback.name));
}

}  // namespace

void check_callback_signature(const Subject& subject, Findings& findings) {
  const Dag& dag = *subject.dag;
  for (const BadCallback& callback : subject.facts.bad_callbacks) {
    findings.push_back(describe_callback({dag}, fmt::format("DAG '{}'", dag.dag_id), callback));
  }
  // One from default_args is on every task, and is one mistake.
  struct Users {
    const BadCallback* callback;
    const Task* first;
    size_t count;
  };
  std::map<Names, Users> users;
  for (const Task& task : dag.tasks) {
    for (const BadCallback& callback : subject.of(task).bad_callbacks) {
      const Names key{callback.argument, callback.name, callback.signature};
      ++users.try_emplace(key, Users{&callback, &task, 0}).first->second.count;
    }
  }
  for (const auto& [key, one] : users) {
    findings.push_back(describe_callback({dag, one.first}, task_and_others(*one.first, one.count), *one.callback));
  }
}

}  // namespace etesian::check
