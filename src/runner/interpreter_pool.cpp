#include "runner/interpreter_pool.hpp"

namespace etesian {

void InterpreterPool::serve(const std::shared_ptr<PythonJob>& job, const std::optional<WarmInterpreter>& warm,
                            Duration linger) {
  keep("", linger);
  if (!warm) return hand_over(*job, nullptr);
  const auto known = entries_.find(warm->key);
  const bool needs_warming =
      known == entries_.end() || (known->second.interpreter && !known->second.interpreter->is_alive());
  Entry& entry = keep(warm->key, linger);
  if (needs_warming) {
    entry.interpreter.reset();
    entry.warming = launch_(warm->job);
  }
  if (entry.warming.expired()) return hand_over(*job, entry.interpreter);
  entry.waiting.push_back(job);
}

bool InterpreterPool::warmed(Job& job) {
  for (auto& [key, entry] : entries_) {
    const auto warming = entry.warming.lock();
    if (warming.get() != &job) continue;
    entry.warming.reset();
    if (job.result()->ok) entry.interpreter = std::make_shared<Interpreter>(context_, warming->release_child());
    for (const auto& waiting : std::exchange(entry.waiting, {})) {
      if (const auto next = waiting.lock()) hand_over(*next, entry.interpreter);
    }
    // Nothing was learnt about the file, so its next job tries again.
    if (job.result()->shortage) entries_.erase(std::string(key));
    return true;
  }
  return false;
}

InterpreterPool::Entry& InterpreterPool::keep(const std::string& key, Duration linger) {
  constexpr size_t most_warm = 16;
  if (!key.empty() && !entries_.contains(key) && entries_.size() > most_warm) {
    const auto oldest = std::ranges::min_element(
        std::next(entries_.begin()), entries_.end(), {},
        [](const auto& entry) { return std::pair(!entry.second.warming.expired(), entry.second.kept_until); });
    if (oldest->second.warming.expired()) entries_.erase(oldest);
  }
  Entry& entry = entries_[key];
  entry.kept_until = std::max(entry.kept_until, std::chrono::steady_clock::now() + linger);
  if (!entry.expiry) {
    entry.expiry = context_.loop.every(std::chrono::milliseconds(500), [this, key] {
      const Entry& idle = entries_.at(key);
      if (idle.warming.expired() && idle.kept_until < std::chrono::steady_clock::now()) entries_.erase(key);
    });
  }
  return entry;
}

void InterpreterPool::hand_over(PythonJob& job, std::shared_ptr<Interpreter> interpreter) {
  try {
    if (!interpreter) {
      std::shared_ptr<Interpreter>& bare = keep("", {}).interpreter;
      if (!bare || !bare->is_alive()) bare = Interpreter::start(context_);
      interpreter = bare;
    }
    job.start(interpreter->take_child());
  } catch (const Shortage& shortage) {
    return job.decline(not_started_for_now(in_one_line(shortage.diagnostic())));
  } catch (const Failure& failure) {
    return job.abandon(failure.diagnostic().cause);
  }
  interpreter->prepare_spare();
}

}  // namespace etesian
