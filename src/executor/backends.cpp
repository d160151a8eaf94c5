#include "executor/backends.hpp"

#include "executor/celery_dispatcher.hpp"
#include "executor/remote_backend.hpp"

namespace etesian {
namespace {

class LocalBackend final : public ExecutorBackend {
 public:
  explicit LocalBackend(Runners& runners) : runners_(runners) {}

  bool accepts(const Launch& /*launch*/) const override { return true; }
  bool is_remote() const override { return false; }
  void start(const Launch& launch, JobSpec spec, JobHandlers handlers) override {
    runners_.start(launch.attempt_id, std::move(spec), std::move(handlers));
  }
  void stop(const std::string& attempt_id) override { runners_.stop(attempt_id); }
  AttemptStatus status(const std::string& attempt_id) override {
    if (runners_.is_running(attempt_id)) return AttemptStatus::Running;
    return runners_.has(attempt_id) ? AttemptStatus::Ended : AttemptStatus::Unknown;
  }
  void recover(std::map<std::string, JobHandlers>& open) override { runners_.recover(std::exchange(open, {})); }
  void acknowledge(const std::string& attempt_id) override { runners_.acknowledge(attempt_id); }

 private:
  Runners& runners_;
};

}  // namespace

std::optional<std::string> remote_executor(const Settings& settings) {
  if (settings.text("core", "executor").ends_with("CeleryExecutor")) return "CeleryExecutor";
  return std::nullopt;
}

std::unique_ptr<ExecutorBackend> local_backend(Runners& runners) { return std::make_unique<LocalBackend>(runners); }

void add_remote_backends(BackendRouter& router, EventLoop& loop, const Settings& settings, Store& store,
                         DagSource& source, Inputs& inputs) {
  // Even when it is not chosen, it must finish the attempts that an earlier scheduler gave to workers.
  const bool is_chosen = remote_executor(settings) == "CeleryExecutor";
  router.add(std::make_unique<RemoteBackend>(loop, settings, store, source, inputs,
                                             celery_dispatcher(loop, settings, is_chosen), is_chosen));
}

}  // namespace etesian
