#include "core/call_queue.hpp"

#include "core/run_records.hpp"

namespace etesian {

CallQueue::Owner CallQueue::owner_of(const Call& call) {
  return {{call.dag_id, call.run_id}, call.task_id ? label_of(call.subject.value()) : ""};
}

void CallQueue::add(const Call& call) {
  const Owner owner = owner_of(call);
  std::deque<Call>& line = lines_[owner];
  if (call.attempt_id) {
    line.push_front(call);
    running_.emplace(*call.attempt_id, owner);
    ready_.erase(owner);
  } else {
    line.push_back(call);
    consider(owner);
  }
}

void CallQueue::consider(const Owner& owner) {
  const auto line = lines_.find(owner);
  if (line == lines_.end() || line->second.front().attempt_id) return;
  const auto next = std::next(line);
  const bool behind_tasks = owner.second.empty() && next != lines_.end() && next->first.first == owner.first;
  if (!behind_tasks) ready_.insert(owner);
}

bool CallQueue::owes(const TaskInstance& task) const {
  return lines_.contains({{task.dag_id, task.run_id}, label_of(task)});
}

Call CallQueue::start(std::string attempt_id) {
  const Owner owner = ready_.extract(ready_.begin()).value();
  Call& call = lines_.at(owner).front();
  call.state = CallState::Running;
  call.attempt_id = attempt_id;
  ++call.tries;
  running_.emplace(std::move(attempt_id), owner);
  return call;
}

std::optional<Call> CallQueue::end(const std::string& attempt_id, const Outcome& outcome, Instant now) {
  const auto attempt = running_.extract(attempt_id);
  if (!attempt) return std::nullopt;
  const Owner& owner = attempt.mapped();
  std::deque<Call>& line = lines_.at(owner);
  Call call = std::move(line.front());
  line.pop_front();
  call.attempt_id.reset();
  if (outcome.outcome == Ending::NotStarted) --call.tries;
  // A notification sent twice is better than none, but a callback that keeps killing its runner must stop.
  constexpr int most_tries = 10;
  if (outcome.outcome == Ending::NotStarted || (outcome.outcome == Ending::Interrupted && call.tries < most_tries)) {
    call.state = CallState::Pending;
    line.push_front(call);
  } else {
    call.state = outcome.outcome == Ending::Success ? CallState::Success : CallState::Failed;
    call.error = outcome.error;
    call.end_date = outcome.ended_at.value_or(now);
  }
  if (line.empty()) lines_.erase(owner);
  consider(owner);
  consider({owner.first, ""});
  return call;
}

void CallQueue::take_up(const std::string& dag_id) {
  for (auto line = lines_.lower_bound({{dag_id, ""}, ""}); line != lines_.end() && line->first.first.dag_id == dag_id;
       ++line) {
    consider(line->first);
  }
}

void CallQueue::forget(const std::string& dag_id, const std::optional<std::string>& only_run_id) {
  const auto is_gone = [&](const Owner& owner) {
    return owner.first.dag_id == dag_id && (!only_run_id || owner.first.run_id == only_run_id);
  };
  std::erase_if(lines_, [&](const auto& line) { return is_gone(line.first); });
  std::erase_if(ready_, is_gone);
  std::erase_if(running_, [&](const auto& attempt) { return is_gone(attempt.second); });
}

}  // namespace etesian
