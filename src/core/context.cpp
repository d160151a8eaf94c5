#include "core/context.hpp"

#include "core/listeners.hpp"

namespace etesian {

void CoreContext::save(const Run& run) {
  step.changes.runs.push_back(run);
  subscriptions.notify(Topic::runs(run.dag_id));
}

void CoreContext::owe(Callback callback, const Names& names) {
  callback.created_at = now;
  for (const std::string& name : names) {
    callback.id = new_id();
    callback.name = name;
    callbacks.add(callback);
    step.changes.callbacks.push_back(callback);
    ++callback.position;
  }
}

void CoreContext::tell_listeners(const Run& run) {
  const std::string_view hook = hook_for(run.state);
  if (listens(options.listeners, hook)) owe(listener_callback(run), {std::string(hook)});
}

void CoreContext::tell_listeners(const TaskInstance& task, std::string_view hook) {
  if (listens(options.listeners, hook)) owe(listener_callback(task), {std::string(hook)});
}

}  // namespace etesian
