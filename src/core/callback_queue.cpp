#include "core/callback_queue.hpp"

#include "core/run_records.hpp"

namespace etesian {

CallbackQueue::Owner CallbackQueue::owner_of(const Callback& callback) {
  return {{callback.dag_id, callback.run_id}, callback.task_id ? label_of(callback.subject.value()) : ""};
}

void CallbackQueue::add(const Callback& callback) {
  const Owner owner = owner_of(callback);
  std::deque<Callback>& line = lines_[owner];
  if (callback.attempt_id) {
    line.push_front(callback);
    running_.emplace(*callback.attempt_id, owner);
    ready_.erase(owner);
  } else {
    line.push_back(callback);
    consider(owner);
  }
}

void CallbackQueue::consider(const Owner& owner) {
  const auto line = lines_.find(owner);
  if (line == lines_.end() || line->second.front().attempt_id) return;
  const auto next = std::next(line);
  const bool behind_tasks = owner.second.empty() && next != lines_.end() && next->first.first == owner.first;
  if (!behind_tasks) ready_.insert(owner);
}

bool CallbackQueue::owes(const TaskInstance& task) const {
  return lines_.contains({{task.dag_id, task.run_id}, label_of(task)});
}

Callback CallbackQueue::start(std::string attempt_id) {
  const Owner owner = ready_.extract(ready_.begin()).value();
  Callback& callback = lines_.at(owner).front();
  callback.state = CallbackState::Running;
  callback.attempt_id = attempt_id;
  ++callback.tries;
  running_.emplace(std::move(attempt_id), owner);
  return callback;
}

std::optional<Callback> CallbackQueue::end(const std::string& attempt_id, const Outcome& outcome, Instant now) {
  const auto attempt = running_.extract(attempt_id);
  if (!attempt) return std::nullopt;
  const Owner& owner = attempt.mapped();
  std::deque<Callback>& line = lines_.at(owner);
  Callback callback = std::move(line.front());
  line.pop_front();
  callback.attempt_id.reset();
  if (outcome.outcome == Ending::NotStarted) --callback.tries;
  // A notification sent twice is better than none, but a callback that keeps killing its runner must stop.
  constexpr int most_tries = 10;
  if (outcome.outcome == Ending::NotStarted ||
      (outcome.outcome == Ending::Interrupted && callback.tries < most_tries)) {
    callback.state = CallbackState::Pending;
    line.push_front(callback);
  } else {
    callback.state = outcome.outcome == Ending::Success ? CallbackState::Success : CallbackState::Failed;
    callback.error = outcome.error;
    callback.end_date = outcome.ended_at.value_or(now);
  }
  if (line.empty()) lines_.erase(owner);
  consider(owner);
  consider({owner.first, ""});
  return callback;
}

void CallbackQueue::take_up(const std::string& dag_id) {
  for (auto line = lines_.lower_bound({{dag_id, ""}, ""}); line != lines_.end() && line->first.first.dag_id == dag_id;
       ++line) {
    consider(line->first);
  }
}

void CallbackQueue::forget(const std::string& dag_id, const std::optional<std::string>& only_run_id) {
  const auto is_gone = [&](const Owner& owner) {
    return owner.first.dag_id == dag_id && (!only_run_id || owner.first.run_id == only_run_id);
  };
  std::erase_if(lines_, [&](const auto& line) { return is_gone(line.first); });
  std::erase_if(ready_, is_gone);
  std::erase_if(running_, [&](const auto& attempt) { return is_gone(attempt.second); });
}

}  // namespace etesian
