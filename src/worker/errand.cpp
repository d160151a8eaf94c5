#include "worker/errand.hpp"

#include <fstream>

#include "base/text.hpp"
#include "loader/cpp_front_end.hpp"
#include "runner/output.hpp"

namespace etesian {
namespace {

using namespace std::chrono_literals;

constexpr size_t part_size = 4 << 20;
constexpr size_t log_piece_size = 512 << 10;
/// How many seconds a deployment is given to bring the DAG's files to this machine.
constexpr int patience_for_files = 10;

/// Turns the scheduler's paths into this machine's.
void relocate(Json& job, const Path& theirs, const Settings& settings) {
  if (!job.is_object()) return;
  const Path ours = settings.path("core", "dags_folder");
  job["file"] = ours / Path(job.at("file").get<std::string>()).lexically_relative(theirs);
  job["dags_folder"] = ours;
  job["plugins_folder"] = settings.path("core", "plugins_folder");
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

Errand::Errand(Depot& depot, Summons summons, std::function<void(bool)> on_over)
    : depot_(depot),
      summons_(std::move(summons)),
      on_over_(std::move(on_over)),
      claim_(random_id()),
      log_(depot.spool / claim_) {}

Errand::~Errand() {
  std::error_code ignored;
  remove(log_, ignored);
}

void Errand::later(Duration pause, const std::function<void()>& work) {
  const auto timer = timers_.emplace(timers_.end());
  *timer = depot_.loop.after(pause, [this, timer, work] {
    const auto self = shared_from_this();
    const auto due = work;
    timers_.erase(timer);
    due();
  });
}

void Errand::send(const std::string& tail, const std::shared_ptr<const std::string>& body, Duration patience,
                  const Then& then) {
  const std::string path = fmt::format("/api/v2/etesian/attempts/{}/claims/{}{}", summons_.attempt_id, claim_, tail);
  const Clock::time_point sent = Clock::now();
  depot_.api.post(
      path, summons_.token, *body, patience, [=, this, alive = weak_from_this()](const ApiClient::Answer& answer) {
        const auto self = alive.lock();
        if (!self || is_disowned_) return;
        if (answer.status == 410) return give_up();
        const Json reply = Json::parse(answer.body, nullptr, false);
        if (answer.status == 200 && reply.is_object()) {
          if (tail.empty() || tail == "/reports") renewed_ = sent;
          if (tail == "/reports" && is_running_) depot_.runners.renew(summons_.attempt_id, kill_at());
          return then(reply);
        }
        const std::string trouble =
            answer.status == 0 ? answer.body : fmt::format("{} {:.300}", answer.status, answer.body);
        // No second try would fare better, and the task would wait for ever under a lease that is kept alive.
        if (tail == "/requests" && (answer.status == 400 || answer.status == 413)) {
          const Reply refusal = error_reply("bad_request", "the API server refused the request: " + trouble);
          return then({{"message", refusal.message}, {"secrets", refusal.secrets}});
        }
        if (std::exchange(last_trouble_, trouble) != trouble) {
          announce("WARNING", fmt::format("The API server has not taken attempt {}, and will be asked again: {}",
                                          summons_.attempt_id, trouble));
        }
        later(250ms, [=, this] { send(tail, body, patience, then); });
      });
}

void Errand::send_message(const std::string& tail, const Json& message, Duration patience, const Then& then) {
  // As ASCII, so that it can be cut anywhere.
  const auto text = std::make_shared<const std::string>(message.dump(-1, ' ', true, Json::error_handler_t::replace));
  if (text->size() <= part_size) return send(tail, text, patience, then);
  const std::string name = random_id();
  send_parts(name, text, 0, [=, this] {
    send(tail, std::make_shared<const std::string>(to_text({{"parts", name}})), 1min, then);
  });
}

void Errand::send_parts(const std::string& name, const std::shared_ptr<const std::string>& text, size_t number,
                        const std::function<void()>& then) {
  if (number * part_size >= text->size()) return then();
  send(fmt::format("/parts/{}/{}", name, number),
       std::make_shared<const std::string>(text->substr(number * part_size, part_size)), 1min,
       [=, this](const Json&) { send_parts(name, text, number + 1, then); });
}

void Errand::claim() {
  send_message("", {{"worker", depot_.worker_name}}, 5s, [this](const Json& job) {
    lease_ = job.at("lease").get<Duration>();
    last_sent_ = Clock::now();
    ticks_ = depot_.loop.every(std::min<Duration>(200ms, lease_ / 20), [this] {
      const auto self = shared_from_this();
      watch_lease();
      report();
    });
    append_to_log(log_, log_line("INFO", "Running on worker " + depot_.worker_name));
    start(job, patience_for_files);
  });
}

std::optional<std::string> Errand::file_fault(const Json& files) {
  for (const auto& [name, theirs] : files.items()) {
    const Path file = depot_.settings.path("core", "dags_folder") / name;
    const std::optional<std::string> ours = depot_.digests.of(file);
    if (ours == theirs.get<std::string>()) continue;
    return fmt::format("on worker {}, {} {}; give every machine the same dags folder", depot_.worker_name,
                       file.string(), ours ? "differs from the scheduler's" : "is missing");
  }
  return std::nullopt;
}

void Errand::start(Json job, int patience) {
  if (const auto fault = file_fault(job["files"])) {
    if (patience > 0) return later(1s, [this, job, patience] { start(job, patience - 1); });
    announce("ERROR", *fault);
    append_to_log(log_, log_line("ERROR", *fault));
    return end({{"outcome", "failed"}, {"error", *fault}});
  }
  Json& order = job["order"];
  const Path theirs = job.at("dags_folder").get<std::string>();
  if (order.contains("python")) relocate(order["python"], theirs, depot_.settings);
  if (order.contains("warm")) relocate(order["warm"]["job"], theirs, depot_.settings);
  if (!order.contains("program")) return run(order);
  // A C++ DAG is compiled on each machine. Loading it does that, if need be.
  const Path file = order["python"]["file"].get<std::string>();
  order["program"] = program_for(file, depot_.settings);
  Inputs::Memo memo;
  const auto known = depot_.programs.find(file);
  if (known != depot_.programs.end() && !depot_.kit.loader.is_due(known->second, memo)) return run(order);
  depot_.kit.loader.load(file, [this, self = shared_from_this(), file, order](const LoadedFile& loaded) {
    if (!loaded.record.errors.empty())
      return end({{"outcome", "failed"}, {"error", to_string(loaded.record.errors.front())}});
    depot_.programs[file] = loaded.record;
    run(order);
  });
}

void Errand::run(Json order) {
  if (is_stopped_ || is_disowned_) return end({{"outcome", "failed"}, {"error", "it was stopped before it started"}});
  // The attempt may have been given to another worker by now.
  if (Clock::now() - renewed_ > lease_ / 2) return end({{"outcome", "not_started"}});
  order["log"] = log_;
  order["kill_at"] = kill_at();
  has_started_ = is_running_ = true;
  depot_.runners.start(summons_.attempt_id, std::move(order),
                       {[self = shared_from_this()](Json result) { self->end(std::move(result)); },
                        [this](const Json& request, const Respond& respond) { ask(request, respond); }});
}

void Errand::ask(const Json& request, const Respond& respond) {
  const auto method = member_or<std::string>(request, "method");
  const bool is_ours = !is_about_the_store(method);
  if (is_ours || method == "variable.get" || method == "connection.get") {
    const Reply reply = depot_.kit.requests.answer(request);
    if (is_ours || reply.message.contains("error") || !reply.message.at("value").is_null()) return respond(reply);
  }
  send_message("/requests", request, 2min, [respond](const Json& reply) {
    respond({reply.at("message"), reply.at("secrets").get<Secrets>()});
  });
}

void Errand::end(Json result) {
  is_running_ = false;
  if (is_disowned_) return give_up();
  if (has_started_ && (is_cut_off_ || Clock::now().time_since_epoch() >= kill_at()) && result["outcome"] != "success") {
    result = {{"outcome", "interrupted"},
              {"error",
               fmt::format("the try was interrupted: worker {} lost touch with the API server", depot_.worker_name)}};
  }
  // The scheduler's clock is the one that orders events.
  result.erase("ended_at");
  result_ = std::move(result);
  report();
}

void Errand::report() {
  if (is_reporting_ || is_disowned_) return;
  const std::string piece = log_piece(log_, log_sent_, !result_.is_null());
  const long long log_end = log_sent_ + std::ssize(piece);
  std::error_code no_log;
  const auto log_size = static_cast<long long>(file_size(log_, no_log));
  const bool is_last = !result_.is_null() && (log_end >= log_size || piece.empty());
  if (!is_last && piece.empty() && Clock::now() - last_sent_ < std::min<Duration>(1s, lease_ / 10)) return;
  Json message{{"log", piece}, {"log_end", log_end}};
  if (is_last) message["result"] = result_;
  is_reporting_ = true;
  last_sent_ = Clock::now();
  send_message("/reports", message, lease_ / 4, [this, log_end, is_last](const Json& reply) {
    is_reporting_ = false;
    log_sent_ = log_end;
    if (is_last) return give_up();
    if (member_or(reply, "stop", false) && !std::exchange(is_stopped_, true)) depot_.runners.stop(summons_.attempt_id);
    report();
  });
}

Duration Errand::kill_at() const { return std::chrono::floor<Duration>(renewed_.time_since_epoch()) + lease_ * 8 / 10; }

/// The task is asked to stop, and then killed, in time for it to be dead before the scheduler can start another try.
void Errand::watch_lease() {
  const auto silence = Clock::now() - renewed_;
  if (!is_running_ || silence < lease_ * 6 / 10) return;
  if (!std::exchange(is_cut_off_, true)) {
    announce("WARNING", fmt::format("Stopping attempt {}, whose lease cannot be renewed", summons_.attempt_id));
    depot_.runners.stop(summons_.attempt_id);
  }
  // The runner should have killed it by now, so it must be frozen itself.
  if (silence > lease_ * 9 / 10) depot_.runners.destroy_own();
}

void Errand::give_up() {
  is_disowned_ = true;
  if (is_running_) return depot_.runners.stop(summons_.attempt_id);
  ticks_.reset();
  if (const auto tell = std::exchange(on_over_, nullptr))
    tell(result_.is_object() && member_or(result_, "stay", false));
}

}  // namespace etesian
