// A DAG program's side of docs/protocol.md: one job, and then it exits.
#include <cxxabi.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <iostream>
#include <mutex>
#include <thread>

#include "sdk/session.hpp"

namespace etesian::inline v1::detail {
namespace {

constexpr int channel_descriptor = 3;
constexpr size_t largest_message = size_t{64} << 20;

Instant instant_now() { return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now()); }

void flush_output() {
  std::cout.flush();
  std::clog.flush();
  std::fflush(nullptr);
}

void say(const char* level, const std::string& text) {
  std::cout.flush();
  const std::string now = iso_instant(instant_now());
  std::printf("[%s %s,%s] %s - %s\n", now.substr(0, 10).c_str(), now.substr(11, 8).c_str(), now.substr(20, 3).c_str(),
              level, text.c_str());
}

/// Keeps the task's forked processes off the channel. The kernel frees the lock of one that dies.
class Turn {
 public:
  Turn() { set_lock(F_WRLCK); }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { set_lock(F_UNLCK); }

 private:
  static void set_lock(short kind) {
    struct flock whole {};
    whole.l_type = kind;
    while (fcntl(channel_descriptor, F_SETLKW, &whole) != 0 && errno == EINTR) {
    }
  }
};

class Channel final : public Engine {
 public:
  /// Throws a ValueError, and sends nothing, if the message is too large.
  void send(const Json& message) {
    const std::string line = "\t" + message.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
    if (line.size() > largest_message) throw ValueError("the value is over the XCom size limit of 64 MiB");
    const std::scoped_lock lock(sending_);
    for (std::string_view rest = line; !rest.empty();) {
      const ssize_t sent = ::send(channel_descriptor, rest.data(), rest.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) leave();
      if (sent > 0) rest.remove_prefix(static_cast<size_t>(sent));
    }
  }

  /// The last message that has come: any before it answered a process that is gone. Discarded if it lacks its start.
  static Json receive() {
    std::string line;
    for (std::array<char, 65536> buffer; !line.ends_with('\n');) {
      const ssize_t count = read(channel_descriptor, buffer.data(), buffer.size());
      if (count == 0 || (count < 0 && errno != EINTR)) leave();
      if (count > 0) line.append(buffer.data(), static_cast<size_t>(count));
    }
    const size_t last_tab = line.rfind('\t');
    return Json::parse(std::string_view(line).substr(last_tab + 1), nullptr, false);
  }

  Json ask(const std::string& method, Json members) override {
    const std::scoped_lock lock(asking_);
    const Turn turn;
    const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
    const std::string ticket = std::to_string(getpid()) + "-" + std::to_string(now);
    members.update({{"op", "request"}, {"method", method}, {"ticket", ticket}});
    // Refuses text that is not UTF-8, which `send` would alter.
    std::ignore = Access::wrap(members).json();
    send(members);
    Json reply;
    // A runner that has outlived an upgrade repeats no ticket, and answers in order.
    while (!reply.is_object() || reply.value("ticket", ticket) != ticket) reply = receive();
    if (reply.contains("error")) throw ValueError(reply["error"].value("message", method + " failed"));
    return std::move(reply["value"]);
  }

  void finish(Json result) {
    result["op"] = "done";
    send(result);
  }

 private:
  /// With the runner gone, this attempt counts as interrupted, and must not overlap the next.
  [[noreturn]] static void leave() { _exit(1); }

  std::mutex sending_, asking_;
};

/// For use in a handler.
std::string describe_exception() {
  try {
    throw;
  } catch (const ValueError& error) {
    return error.what();
  } catch (const std::exception& error) {
    const std::string type = name_of(typeid(error));
    return (type.starts_with("etesian::") ? type.substr(type.rfind(':') + 1) : type) + ": " + error.what();
  } catch (...) {
    const std::type_info* type = abi::__cxa_current_exception_type();
    return "an exception of type " + (type != nullptr ? name_of(*type) : "unknown") + " was thrown";
  }
}

Json diagnostic_at(Place where, const std::string& cause, const std::string& fix = {}) {
  return {{"file", where.file}, {"line", where.line}, {"cause", cause}, {"fix", fix}, {"detail", ""}};
}

/// Calls `take` with each DAG until it returns true. A function that throws hides no other, and is in the result.
template <class Take>
Json each_dag(Take take) {
  Json errors = Json::array();
  for (const Maker& maker : registered_makers()) {
    try {
      for (const Dag& dag : make_dags(maker)) {
        if (take(Access::graph(dag))) return errors;
      }
    } catch (const BuildError& error) {
      errors.push_back(diagnostic_at(error.where().line > 0 ? error.where() : maker.where, error.cause(), error.fix()));
    } catch (...) {
      errors.push_back(diagnostic_at(maker.where, describe_exception()));
    }
  }
  return errors;
}

Json load_dags() {
  Json dags = Json::array();
  std::map<std::string, Place> seen;
  Json duplicates = Json::array();
  Json errors = each_dag([&](const std::shared_ptr<Graph>& graph) {
    if (const auto [first, is_new] = seen.try_emplace(graph->id.name, graph->id.where); !is_new) {
      duplicates.push_back(diagnostic_at(graph->id.where,
                                         "the DAG id " + in_quotes(graph->id.name) + " is already used at " +
                                             first->second.file + ":" + std::to_string(first->second.line),
                                         "give one of them another id"));
      duplicates.back()["code"] = "duplicate-dag-id";
      return false;
    }
    Json document = document_of(*graph);
    std::ignore = Access::wrap(document).json();
    dags.push_back(std::move(document));
    return false;
  });
  errors.insert(errors.end(), duplicates.begin(), duplicates.end());
  return {{"dags", std::move(dags)}, {"errors", std::move(errors)}};
}

std::shared_ptr<Graph> graph_for(const Json& job) {
  std::shared_ptr<Graph> found;
  const auto dag_id = job.at("dag_id").get<std::string>();
  const Json errors = each_dag([&](const std::shared_ptr<Graph>& graph) {
    if (graph->id.name == dag_id) found = graph;
    return found != nullptr;
  });
  if (found) return found;
  std::string message = job.value("file", "") + " no longer gives the DAG " + in_quotes(dag_id);
  for (const Json& error : errors) message += "; " + error.value("cause", "");
  throw ValueError(message);
}

Json load_task(const Json& job) {
  Json document = document_of(*graph_for(job));
  std::erase_if(document["tasks"].get_ref<Json::array_t&>(),
                [&](const Json& task) { return task.at("task_id") != job.at("task_id"); });
  return {{"dags", Json::array({std::move(document)})}};
}

Json ending(const char* outcome, const std::string& why) {
  say(std::string_view(outcome) == "skipped" ? "INFO" : "ERROR", why);
  return {{"outcome", outcome}, {"error", why}};
}

Json poke_until_done(const PlacedTask& task, Context& context) {
  const Json& job = Access::session(context).job;
  const SensorOptions& sensor = task.spec->sensor;
  const bool reschedules = sensor.mode == SensorMode::reschedule;
  // A rescheduled sensor's timeout spans its tries.
  Json since = job.value("first_reschedule_date", Json());
  if (!since.is_string()) since = job.value("start_date", Json());
  const Instant began = reschedules && since.is_string() ? read_instant(since.get<std::string>()) : instant_now();
  const Duration timeout = sensor.timeout.value_or(Duration(job.at("settings").at("sensor_timeout").get<double>()));
  while (true) {
    if (std::optional<Effects> effects = call_once(task, context)) {
      if (effects->members.contains("skip")) {
        say("INFO", "Skipping tasks " + joined(effects->members["skip"].get<Names>()));
      }
      effects->members["outcome"] = "success";
      return std::move(effects->members);
    }
    if (instant_now() - began > timeout) {
      return ending(sensor.soft_fail ? "skipped" : "fatal",
                    "AirflowSensorTimeout: the sensor timed out after " + Json(timeout.count()).dump() + " s");
    }
    if (reschedules) {
      const auto pause = std::chrono::round<std::chrono::microseconds>(sensor.poke_interval);
      return {{"outcome", "reschedule"}, {"reschedule_at", iso_instant(instant_now() + pause)}};
    }
    std::this_thread::sleep_for(sensor.poke_interval);
  }
}

const PlacedTask& task_for(const Session& session) {
  const auto task_id = session.job.at("task_id").get<std::string>();
  if (const PlacedTask* task = session.graph->find(task_id)) return *task;
  throw ValueError("DAG " + in_quotes(session.graph->id.name) + " no longer has the task " + in_quotes(task_id));
}

Json run_attempt(const std::shared_ptr<Channel>& channel, Context& context) {
  Session& session = Access::session(context);
  const PlacedTask& task = task_for(session);
  if (!task.spec->body) throw ValueError("task " + in_quotes(task.id) + " is no longer a C++ function");
  if (session.job.value("dry_run", false)) return {{"outcome", "success"}};
  if (const Json limit = session.job.at("settings").value("timeout", Json()); limit.is_number()) {
    // C++ cannot be interrupted, so the runner ends the process.
    channel->send(
        {{"op", "deadline"}, {"seconds", limit}, {"outcome", task.spec->sensor.soft_fail ? "skipped" : "failed"}});
  }
  try {
    return poke_until_done(task, context);
  } catch (const Skip& skip) {
    return ending("skipped", skip.what());
  } catch (const Fatal&) {
    return ending(task.spec->sensor.soft_fail ? "skipped" : "fatal", describe_exception());
  }
}

Json run_callback(Context& context) {
  const Session& session = Access::session(context);
  const auto event = session.job.at("event").get<std::string>();
  const auto index = session.job.at("index").get<size_t>();
  const std::vector<Callback>* callbacks = nullptr;
  if (session.job.at("scope") == "dag") {
    callbacks = event == "success" ? &session.graph->options.on_success : &session.graph->options.on_failure;
  } else {
    const TaskOptions& options = task_for(session).options;
    callbacks = event == "success"   ? &options.on_success
                : event == "failure" ? &options.on_failure
                : event == "retry"   ? &options.on_retry
                                     : &options.on_skipped;
  }
  if (index >= callbacks->size()) throw ValueError("the DAG no longer has this " + event + " callback");
  (*callbacks)[index].function(context);
  return {{"outcome", "success"}};
}

Json run_job(const std::shared_ptr<Channel>& channel, const Json& job) {
  if (job.at("job") == "load") return job.contains("task_id") ? load_task(job) : load_dags();
  // Building the DAG is this language's import, and has the same time limit.
  channel->send({{"op", "importing"}});
  std::shared_ptr<Graph> graph = graph_for(job);
  channel->send({{"op", "imported"}});
  Context context(std::make_shared<Session>(Session{channel, std::move(graph), job}));
  if (job.at("job") == "attempt") return run_attempt(channel, context);
  if (job.at("job") == "callback") return run_callback(context);
  // A function has no templates to render.
  return {{"fields", Json::array()}};
}

/// Someone ran the program by hand.
int list_dags() {
  const Json loaded = load_dags();
  for (const Json& dag : loaded["dags"]) std::printf("%s\n", dag.value("dag_id", "").c_str());
  for (const Json& error : loaded["errors"]) {
    std::fprintf(stderr, "%s:%d: error: %s\n", error.value("file", "").c_str(), error.value("line", 0),
                 error.value("cause", "").c_str());
  }
  return loaded["errors"].empty() ? 0 : 1;
}

}  // namespace

std::vector<Maker>& registered_makers() {
  static std::vector<Maker> makers;
  return makers;
}

bool register_dags(std::initializer_list<Maker> makers) {
  registered_makers().insert(registered_makers().end(), makers);
  return true;
}

std::vector<Dag> make_dags(const Maker& maker) {
  return maker.one != nullptr ? std::vector<Dag>(1, maker.one()) : maker.many();
}

int run_program(int argc, char** argv) {
  if (argc != 2 || std::string_view(argv[1]) != "--etesian-job") return list_dags();
  fcntl(channel_descriptor, F_SETFD, FD_CLOEXEC);
  // What was printed before a crash must reach the log.
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const auto channel = std::make_shared<Channel>();
  try {
    const Json result = run_job(channel, Channel::receive());
    flush_output();
    channel->finish(result);
  } catch (...) {
    const Json result = ending("failed", describe_exception());
    flush_output();
    channel->finish(result);
  }
  return 0;
}

}  // namespace etesian::inline v1::detail
