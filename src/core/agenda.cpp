#include "core/agenda.hpp"

namespace etesian {

void Agenda::wake(TaskRef task) {
  auto& [in_order, is_listed] = tasks_[task.serial];
  if (task.index >= std::ssize(is_listed)) is_listed.resize(task.index + 1);
  if (!is_listed[task.index]) in_order.push_back(task.index);
  is_listed[task.index] = true;
  wake(task.serial);
}

std::optional<RunSerial> Agenda::take_run() {
  return runs_.empty() ? std::nullopt : std::optional(runs_.extract(runs_.begin()).value());
}

std::optional<std::string> Agenda::take_dag() {
  return dags_.empty() ? std::nullopt : std::optional(std::move(dags_.extract(dags_.begin()).value()));
}

std::optional<int> Agenda::first_task(RunSerial run) {
  const std::deque<int>& in_order = tasks_[run].in_order;
  return in_order.empty() ? std::nullopt : std::optional(in_order.front());
}

void Agenda::drop_first_task(RunSerial run) {
  auto& [in_order, is_listed] = tasks_.at(run);
  is_listed[in_order.front()] = false;
  in_order.pop_front();
}

void Timers::set(const Owner& owner, std::optional<Instant> at) {
  if (const auto old = by_owner_.extract(owner)) by_time_.erase({old.mapped(), owner});
  if (!at) return;
  by_owner_.emplace(owner, *at);
  by_time_.emplace(*at, owner);
}

std::optional<Instant> Timers::earliest() const {
  return by_time_.empty() ? std::nullopt : std::optional(by_time_.begin()->first);
}

void Timers::fire(Instant now) {
  while (!by_time_.empty() && by_time_.begin()->first <= now) {
    const Owner owner = by_time_.extract(by_time_.begin()).value().second;
    by_owner_.erase(owner);
    std::visit([this](const auto& one) { agenda_.wake(one); }, owner);
  }
}

void Subscriptions::subscribe(TaskRef task, const Topic& topic) {
  by_topic_[topic].insert(task);
  by_run_[task.serial].insert(topic);
}

void Subscriptions::unsubscribe(RunSerial run) {
  for (const Topic& topic : by_run_[run]) {
    std::set<TaskRef>& tasks = by_topic_[topic];
    tasks.erase(tasks.lower_bound({run, 0}), tasks.lower_bound({run + 1, 0}));
    if (tasks.empty()) by_topic_.erase(topic);
  }
  by_run_.erase(run);
}

void Subscriptions::notify(const Topic& topic) {
  if (const auto tasks = by_topic_.extract(topic)) {
    for (const TaskRef task : tasks.mapped()) agenda_.wake(task);
  }
}

void Subscriptions::notify(const TaskInstance& task) {
  reused_.dag_id = task.dag_id;
  reused_.task_id = task.task_id;
  notify(reused_);
}

}  // namespace etesian
