#include "worker/claimed_attempt.hpp"

#include <fstream>

#include "base/text.hpp"
#include "executor/backend_lookup.hpp"
#include "executor/worker_inputs.hpp"
#include "loader/cpp_front_end.hpp"
#include "protocol/methods.hpp"
#include "runner/output.hpp"
#include "worker/worker_link.hpp"

namespace etesian {
namespace {

using namespace std::chrono_literals;

/// The largest body that is sent. Unless told otherwise, nginx refuses one of over 1 MiB.
constexpr size_t part_size = 768 << 10;
constexpr size_t log_piece_size = 512 << 10;

/// Turns the scheduler's paths into this machine's.
void relocate(JobPayload& payload, const Path& theirs, const Path& ours, const Settings& settings) {
  const Path file = ours / Path(payload.file.value()).lexically_relative(theirs);
  payload = make_payload(payload.job, file, settings, std::move(payload.others));
}

/// Whole lines where it can, so that no character is cut in two.
std::string log_piece(const Path& log, long long offset, bool is_complete) {
  std::ifstream file(log, std::ios::binary | std::ios::ate);
  const long long waiting = file ? static_cast<long long>(file.tellg()) - offset : 0;
  std::string piece(std::min<size_t>(waiting, log_piece_size), '\0');
  file.seekg(offset).read(piece.data(), std::ssize(piece));
  const size_t last_line = piece.rfind('\n') + 1;
  if (piece.size() == log_piece_size ? last_line > 0 : !is_complete) piece.resize(last_line);
  return piece;
}

}  // namespace

ClaimedAttempt::ClaimedAttempt(WorkerContext& context, WorkItem item, std::function<void(bool)> on_over)
    : context_(context),
      item_(std::move(item)),
      on_over_(std::move(on_over)),
      claim_(random_id()),
      log_(context.spool / claim_) {}

ClaimedAttempt::~ClaimedAttempt() {
  std::error_code ignored;
  remove(log_, ignored);
}

void ClaimedAttempt::later(Duration pause, const std::function<void()>& work) {
  const auto timer = timers_.emplace(timers_.end());
  *timer = context_.loop.after(pause, [this, timer, work] {
    const auto self = shared_from_this();
    const auto due = work;
    timers_.erase(timer);
    due();
  });
}

void ClaimedAttempt::send(const std::string& tail, const std::shared_ptr<const std::string>& body, Duration patience,
                          const Then& then) {
  const std::string path = fmt::format("/api/v2/etesian/attempts/{}/claims/{}{}", item_.attempt_id, claim_, tail);
  const Clock::time_point sent = Clock::now();
  context_.api.post(
      path, item_.token, *body, patience, [=, this, alive = weak_from_this()](const ApiClient::Answer& answer) {
        const auto self = alive.lock();
        if (!self || is_disowned_) return;
        if (answer.status == 410) return give_up();
        const Json reply = Json::parse(answer.body, nullptr, false);
        if (answer.status == 200 && reply.is_object()) {
          if (tail.empty() || tail == "/reports") renewed_ = sent;
          if (tail == "/reports" && is_running_) context_.runners.renew(item_.attempt_id, kill_at());
          return then(reply);
        }
        const std::string trouble =
            answer.status == 0 ? answer.body : fmt::format("{} {:.300}", answer.status, answer.body);
        // No second try would fare better, and the task would wait for ever under a lease that is kept alive.
        if (tail == "/requests" && (answer.status == 400 || answer.status == 413)) {
          return then(error_reply("the API server refused the request: " + trouble));
        }
        if (std::exchange(last_trouble_, trouble) != trouble) {
          log_event("WARNING", fmt::format("The API server has not taken attempt {}, and will be asked again: {}",
                                           item_.attempt_id, trouble));
        }
        later(250ms, [=, this] { send(tail, body, patience, then); });
      });
}

void ClaimedAttempt::send_message(const std::string& tail, const Json& message, Duration patience, const Then& then) {
  const auto text = std::make_shared<const std::string>(to_text(message));
  if (text->size() <= part_size) return send(tail, text, patience, then);
  const std::string name = random_id();
  send_parts(name, text, 0, 0,
             [=, this] { send(tail, std::make_shared<const std::string>(to_text(SentInParts{name})), 1min, then); });
}

void ClaimedAttempt::send_parts(const std::string& name, const std::shared_ptr<const std::string>& text, size_t number,
                                size_t from, const std::function<void()>& then) {
  if (from == text->size()) return then();
  size_t to = std::min(from + part_size, text->size());
  // Each part is stored as text, so no character may be cut in two.
  while ((static_cast<unsigned char>((*text)[to]) & 0xC0) == 0x80) --to;
  send(fmt::format("/parts/{}/{}", name, number), std::make_shared<const std::string>(text->substr(from, to - from)),
       1min, [=, this](const Json&) { send_parts(name, text, number + 1, to, then); });
}

void ClaimedAttempt::claim() {
  send_message("", WorkerClaim{context_.worker_name}, 5s, [this](const Json& job) {
    last_sent_ = Clock::now();
    try {
      start(job.get<WorkerJob>());
    } catch (const std::exception& error) {
      // Nothing has run, and the fault is not the task's, so it is given back and no try is spent.
      end({Ending::NotStarted, fmt::format("worker {} cannot start a task: {}", context_.worker_name, error.what())});
    }
    ticks_ = context_.loop.every(std::min<Duration>(200ms, lease_ / 20), [this] {
      const auto self = shared_from_this();
      watch_lease();
      report();
    });
  });
}

std::optional<JobResult> ClaimedAttempt::file_fault() {
  for (const auto& [name, theirs] : files_) {
    const Path file = context_.source.root() / name;
    const std::optional<std::string> ours = context_.digests.of(file);
    if (ours == theirs) continue;
    const std::string error =
        fmt::format("on worker {}, {} {}; give every machine the same dags folder", context_.worker_name, file.string(),
                    ours ? "differs from the scheduler's" : "is missing");
    return JobResult{.outcome = Ending::NotStarted, .error = error, .awaited_file = AwaitedFile{name, theirs}};
  }
  return std::nullopt;
}

/// A native command and a warm interpreter each stand in for an import here and now, which may give something else.
void ClaimedAttempt::drop_unfit_shortcuts(WorkerJob& job) {
  const WorkerInputs ours = restamp_local_inputs(*job.inputs, context_.inputs, context_.digests);
  const bool is_elsewhere = context_.source.root() != job.dags_folder;
  JobSpec& spec = job.order;
  // Python cannot import a C++ file, so all that it could add to such a DAG's command is this machine's plugins.
  const bool is_cpp = spec.python && program_for(spec.python->file.value(), context_.settings);
  const auto packages = ours.find(Inputs::plugin_packages);
  const bool has_own_plugins =
      packages != ours.end() && !packages->second.empty() && packages->second != job.inputs->at(packages->first);
  if (is_cpp ? has_own_plugins : job.is_stale || is_elsewhere || ours != *job.inputs) {
    spec.bash.reset();
    spec.rendered.reset();
  }
  if (job.is_stale) spec.warm.reset();
  if (spec.warm) spec.warm->key = digest(to_text(Json::array({spec.warm->key, ours})));
}

void ClaimedAttempt::start(WorkerJob job) {
  lease_ = job.lease;
  files_ = job.files.value();
  if (auto fault = file_fault()) return end(std::move(*fault));
  append_to_log(log_, log_line("INFO", "Running on worker " + context_.worker_name));
  JobSpec& spec = job.order;
  if (spec.python) relocate(*spec.python, job.dags_folder, context_.source.root(), context_.settings);
  if (spec.warm) relocate(spec.warm->job, job.dags_folder, context_.source.root(), context_.settings);
  if (job.inputs) drop_unfit_shortcuts(job);
  if (spec.program.empty()) return run(spec);
  // A C++ DAG is compiled on each machine. Loading it does that, if need be.
  const Path file = spec.python.value().file.value();
  spec.program = program_for(file, context_.settings).value();
  // That also shows whether this machine's plugins, which the scheduler may lack, have any effect.
  const auto run_program = [this, spec](const DagFile& loaded) {
    JobSpec own = spec;
    own.after_plugins = own.after_plugins || !loaded.volatility.empty();
    run(std::move(own));
  };
  Inputs::Memo memo;
  const auto known = context_.programs.find(file);
  if (known != context_.programs.end() && !context_.loader.is_due(known->second, memo))
    return run_program(known->second);
  context_.loader.load(file, [this, self = shared_from_this(), file, run_program](const LoadedFile& loaded) {
    if (!loaded.record.errors.empty()) return end({Ending::Failed, to_string(loaded.record.errors.front())});
    context_.programs[file] = loaded.record;
    run_program(loaded.record);
  });
}

void ClaimedAttempt::run(JobSpec spec) {
  if (is_stopped_ || is_disowned_) return end({Ending::Failed, "it was stopped before it started"});
  // The attempt may have been given to another worker by now.
  if (Clock::now() - renewed_ > lease_ / 2) return end({Ending::NotStarted});
  spec.log = log_;
  spec.kill_at = kill_at();
  started_at_ = clock_now();
  if (spec.python) set_start_of_try(*spec.python, *started_at_);
  has_started_ = is_running_ = true;
  context_.runners.start(item_.attempt_id, std::move(spec),
                         {[self = shared_from_this()](JobResult result) { self->end(std::move(result)); },
                          [this](const Json& request, const Respond& respond) { ask(request, respond); }});
}

void ClaimedAttempt::ask(const Json& request, const Respond& respond) {
  const request::Method method = request::method_of(request);
  if (!method.has(request::Forwarded)) return respond(context_.requests.answer(request));
  const auto ask_server = [self = shared_from_this(), request, respond] {
    self->send_message("/requests", request, 2min, [respond](const Json& reply) { respond(reply.get<Reply>()); });
  };
  if (!method.has(request::Lookup)) return ask_server();
  const Respond or_server = [ask_server, respond](const Reply& reply) {
    settles_lookup(reply) ? respond(reply) : ask_server();
  };
  needs_backend(request, context_.settings) ? ask_backend(context_.settings, context_.helpers, request, or_server)
                                            : or_server(context_.requests.answer(request));
}

void ClaimedAttempt::end(JobResult result) {
  is_running_ = false;
  if (is_disowned_) return give_up();
  if (has_started_ && (is_cut_off_ || Clock::now().time_since_epoch() >= kill_at()) &&
      result.outcome != Ending::Success) {
    result = {Ending::Interrupted,
              fmt::format("the try was interrupted: worker {} lost touch with the API server", context_.worker_name)};
  }
  // A deploy can also come between the look at the files and the import.
  if (result.not_in_file && file_fault()) result = {Ending::NotStarted};
  // The scheduler's clock is the one that orders events.
  result.ended_at.reset();
  result.started_at = started_at_;
  result_ = std::move(result);
  report();
}

void ClaimedAttempt::report() {
  if (is_reporting_ || is_disowned_) return;
  const std::string piece = log_piece(log_, log_sent_, result_.has_value());
  const long long log_end = log_sent_ + std::ssize(piece);
  std::error_code no_log;
  const auto log_size = static_cast<long long>(file_size(log_, no_log));
  const bool is_last = result_.has_value() && (log_end >= log_size || piece.empty());
  if (!is_last && piece.empty() && Clock::now() - last_sent_ < std::min<Duration>(1s, lease_ / 10)) return;
  const WorkerReport message{piece, log_end, is_last ? Json(result_) : Json()};
  is_reporting_ = true;
  last_sent_ = Clock::now();
  send_message("/reports", message, std::min<Duration>(lease_ / 4, 30s), [this, log_end, is_last](const Json& reply) {
    is_reporting_ = false;
    log_sent_ = log_end;
    if (is_last) return give_up();
    if (reply.get<ReportReply>().stop && !std::exchange(is_stopped_, true)) context_.runners.stop(item_.attempt_id);
    report();
  });
}

Duration ClaimedAttempt::kill_at() const {
  return std::chrono::floor<Duration>(renewed_.time_since_epoch()) + lease_ * 8 / 10;
}

/// The task is asked to stop, and then killed, in time for it to be dead before the scheduler can start another try.
void ClaimedAttempt::watch_lease() {
  const auto silence = Clock::now() - renewed_;
  if (!is_running_ || silence < lease_ * 6 / 10) return;
  if (!std::exchange(is_cut_off_, true)) {
    log_event("WARNING", fmt::format("Stopping attempt {}, whose lease cannot be renewed", item_.attempt_id));
    context_.runners.stop(item_.attempt_id);
  }
  // The runner should have killed it by now, so it must be frozen itself.
  if (silence > lease_ * 9 / 10) context_.runners.destroy_own();
}

void ClaimedAttempt::give_up() {
  is_disowned_ = true;
  if (is_running_) return context_.runners.stop(item_.attempt_id);
  ticks_.reset();
  if (const auto tell = std::exchange(on_over_, nullptr)) tell(result_ && result_->stay);
}

}  // namespace etesian
