#include "runner/runners.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/text.hpp"
#include "process/python.hpp"
#include "protocol/methods.hpp"
#include "runner/job.hpp"
#include "runner/journal.hpp"
#include "runner/task_settings.hpp"

namespace etesian {
namespace {

JobResult interrupted() { return {Ending::Interrupted, "the try was interrupted: the process that watched it died"}; }

/// A copy of a home has the same names, and must not take the original's processes for its own.
std::string mark_of(const std::optional<Path>& root, const std::string& name) {
  struct stat folder {};
  if (root) stat((*root / name).c_str(), &folder);
  return fmt::format("{}-{}-{}", name, folder.st_dev, folder.st_ino);
}

}  // namespace

Runners::Runners(EventLoop& loop, const Settings& settings, std::optional<Path> root, RequestHandler on_request)
    : loop_(loop), settings_(settings), root_(std::move(root)), on_request_(std::move(on_request)) {
  mask_configuration(settings);
}

Runners::~Runners() {
  if (own_ == nullptr) return;
  own_->channel.reset();
  if (root_ && !own_->jobs.empty()) return;
  while (waitpid(own_->pid, nullptr, 0) < 0 && errno == EINTR) {
  }
  std::error_code ignored;
  if (root_) remove_all(*root_ / own_->name, ignored);
}

Runners::Link& Runners::own_link() {
  if (own_ != nullptr) return *own_;
  const std::string name = random_id();
  auto [ours, theirs] = socket_pair();
  // One that outlives us must not hold our output open.
  Program program{{own_executable(), "runner"},
                  environment_for_runner(settings_),
                  std::nullopt,
                  {-1, -1, root_ ? -1 : STDERR_FILENO, theirs.get()}};
  Descriptor listener;
  pid_t pid = 0;
  try {
    if (root_) {
      const Path folder = *root_ / name;
      create_directories(folder);
      permissions(folder, std::filesystem::perms::owner_all);
      Journal::create(folder);
      listener = listen_in(folder);
      program.words.push_back(folder);
      program.descriptors.push_back(listener.get());
    }
    program.environment[runner_mark] = mark_of(root_, name);
    pid = spawn(program);
  } catch (const std::exception&) {
    std::error_code ignored;
    if (root_) remove_all(*root_ / name, ignored);
    throw;
  }
  own_ = &links_.emplace_back(Link{.name = name, .pid = pid, .has_greeted = false});
  own_->channel = std::make_unique<Channel>(loop_, std::move(ours));
  listen_to(*own_);
  return *own_;
}

void Runners::listen_to(Link& link) {
  link.channel->on_message = [this, &link](Json& message) {
    handle(link, read_message<RunnerMessage>(std::move(message)));
  };
  link.channel->on_close = [this, &link] {
    bury(link, nullptr);
    retire_unused();
  };
}

void Runners::start(const std::string& id, JobSpec spec, JobHandlers handlers) {
  open_[id] = Open{std::move(handlers), spec.transient};
  spec.confirm = !root_;
  send_start(id, std::move(spec));
}

std::string Runners::start_transient(std::string_view purpose, JobSpec spec, JobHandlers handlers) {
  std::string id = fmt::format("{}-{}", purpose, random_id());
  spec.transient = true;
  handlers.on_result = [this, id, then = std::move(handlers.on_result)](JobResult result) {
    acknowledge(id);
    then(std::move(result));
  };
  start(id, std::move(spec), std::move(handlers));
  return id;
}

void Runners::send_start(const std::string& id, JobSpec spec) {
  const RunnerMessage message{.op = RunnerOp::Start, .id = id, .others = spec};
  if (!spec.trigger) open_.at(id).spec = std::make_unique<JobSpec>(std::move(spec));
  try {
    Link& link = own_link();
    link.jobs.insert(id);
    link.send(message);
  } catch (const Shortage& shortage) {
    conclude(id, not_started_for_now(in_one_line(shortage.diagnostic())));
  } catch (const std::exception& error) {
    conclude(id, {Ending::NotStarted, error.what()});
  }
}

void Runners::conclude(const std::string& id, JobResult result) {
  const auto found = open_.find(id);
  if (found == open_.end() || !found->second.spec || !result.shortage) return deliver(id, std::move(result));
  Open& job = found->second;
  acknowledge(id);
  const std::string why = result.error.value_or("");
  const auto now = std::chrono::steady_clock::now();
  if (std::exchange(last_shortage_, why) != why || now - last_shortage_at_ > std::chrono::minutes(1)) {
    last_shortage_at_ = now;
    std::ignore = write_all(STDERR_FILENO, log_line("ERROR", "Tasks cannot start, and will be tried again: " + why));
  }
  if (result.needs_fresh_import) job.spec->warm.reset();
  job.spec->confirm = true;
  job.session.reset();
  job.pause = std::clamp<Duration>(2 * job.pause, std::chrono::milliseconds(100), std::chrono::seconds(2));
  // The pause varies, or jobs that were refused together would start together and run short again.
  const Duration spread = job.pause * std::stoi(random_id().substr(0, 1), nullptr, 16) / 32;
  job.next_start = loop_.after(job.pause - spread, [this, id] {
    Open& due = open_.at(id);
    due.next_start.reset();
    send_start(id, std::move(*due.spec));
  });
  tell_obstacle(id, "waits for room to start: " + why);
}

void Runners::tell_obstacle(const std::string& id, const std::string& text) {
  Open& job = open_.at(id);
  if (job.is_transient || std::exchange(job.obstacle, text) == text) return;
  job.handlers.on_request(request::to_message(request::TaskObstacle{id, text}), [](const Reply&) {});
}

void Runners::stop(const std::string& id, bool shuts_down) {
  if (const auto found = open_.find(id); found != open_.end()) {
    if (found->second.next_start) return deliver(id, {Ending::NotStarted});
    found->second.spec = nullptr;
  }
  if (const Link* link = link_of(id)) link->send({.op = RunnerOp::Stop, .id = id, .shuts_down = shuts_down});
}

std::vector<std::string> Runners::shut_down_attempts() {
  std::vector<std::string> ids;
  for (const auto& [id, job] : open_) {
    if (!job.is_transient) ids.push_back(id);
  }
  for (const std::string& id : ids) stop(id, true);
  return ids;
}

void Runners::renew(const std::string& id, Duration kill_at) {
  if (const auto found = open_.find(id); found != open_.end() && found->second.spec)
    found->second.spec->kill_at = kill_at;
  if (const Link* link = link_of(id)) link->send({.op = RunnerOp::Renew, .id = id, .kill_at = kill_at});
}

void Runners::acknowledge(const std::string& id) {
  Link* link = link_of(id);
  if (link == nullptr) return;
  link->send({.op = RunnerOp::Ack, .id = id});
  link->jobs.erase(id);
  if (link != own_) retire_unused();
}

void Runners::handle(Link& link, RunnerMessage message) {
  const std::string& id = message.id;
  const auto found = open_.find(id);
  const JobHandlers* handlers = found == open_.end() ? nullptr : &found->second.handlers;
  link.has_greeted = true;
  if (message.op == RunnerOp::Ended) {
    conclude(id, read_result(std::move(message.result)));
  } else if (message.op == RunnerOp::Started && handlers != nullptr) {
    found->second.session = SessionLeader{static_cast<pid_t>(message.pid.value()), message.began.value()};
    tell_obstacle(id, "");
  } else if (message.op == RunnerOp::Output) {
    if (handlers != nullptr && handlers->on_output) handlers->on_output(message.text);
  } else if (message.op == RunnerOp::Request) {
    const Respond respond = [this, name = link.name, id,
                             number = message.message.value("number", 0)](const Reply& reply) {
      if (const auto asker = std::ranges::find(links_, name, &Link::name); asker != links_.end())
        asker->send(
            {.op = RunnerOp::Reply, .id = id, .message = reply.message, .number = number, .mask = reply.secrets});
    };
    (handlers != nullptr && handlers->on_request ? handlers->on_request : on_request_)(message.message, respond);
  }
}

void Runners::deliver(const std::string& id, JobResult result) {
  auto entry = open_.extract(id);
  if (!entry) return;
  loop_.post([handler = std::move(entry.mapped().handlers.on_result), result = std::move(result)]() mutable {
    handler(std::move(result));
  });
}

bool Runners::bury(Link& link, const std::map<std::string, JobHandlers>* claimed, bool awaits_survivors) {
  link.channel.reset();
  const std::string mark = mark_of(root_, link.name);
  const auto read_journal = [&] {
    return root_ ? Journal::read(*root_ / link.name, settings_, mark) : Journal::Contents{};
  };
  // Before anything is killed, while a process with no mark can still be traced through its parent.
  std::map<std::string, Family> families;
  const auto trace = [&](const std::string& id, const SessionLeader& leader) {
    if (!open_.contains(id)) return;
    Family& family = families.try_emplace(id, ProcessMark::of_attempt(mark, id)).first->second;
    family.add_earlier_session(leader);
    family.signal(0);
  };
  for (const auto& [id, leader] : read_journal().sessions) trace(id, leader);
  for (const auto& [id, job] : open_) {
    if (!root_ && job.session && link.jobs.contains(id)) trace(id, *job.session);
  }
  Family(ProcessMark::of_runner(mark)).destroy();
  int status = 0;
  if (link.pid != 0) waitpid(link.pid, &status, WNOHANG);
  if (&link == own_) own_ = nullptr;
  Journal::Contents journal = read_journal();
  for (const auto& [id, result] : journal.attempts) {
    if (claimed != nullptr && claimed->contains(id)) link.jobs.insert(id);
  }
  // One that dies on its way up, as for lack of memory, has started nothing.
  const bool knows_starts = journal.is_complete || (!link.has_greeted && awaits_survivors);
  for (const std::string& id : link.jobs) {
    const auto entry = journal.attempts.find(id);
    const auto family = families.find(id);
    if (entry == journal.attempts.end() && knows_starts) {
      deliver(id, {Ending::NotStarted, "the runner " + describe_exit(status)});
    } else if (entry != journal.attempts.end() && entry->second) {
      deliver(id, std::move(*entry->second));
    } else if (family == families.end()) {
      deliver(id, interrupted());
    } else {
      family->second.destroy();
      awaits_survivors ? report_when_gone(id, family->second) : deliver(id, interrupted());
    }
  }
  return journal.is_complete;
}

void Runners::report_when_gone(const std::string& id, Family family) {
  const std::string wait = describe_wait_for(family.signal(SIGKILL));
  if (wait.empty()) return deliver(id, interrupted());
  open_.at(id).next_look = loop_.after(std::chrono::milliseconds(500), [this, id, family, wait] {
    tell_obstacle(id, wait);
    report_when_gone(id, family);
  });
}

void Runners::recover(std::map<std::string, JobHandlers> open) {
  for (const auto& [id, handlers] : open) open_.try_emplace(id, Open{handlers});
  create_directories(root_.value());
  std::vector<Link*> doubtful;
  for (const auto& entry : std::filesystem::directory_iterator(*root_)) {
    if (!entry.is_directory() || (own_ != nullptr && entry.path().filename() == own_->name)) continue;
    Link& link = links_.emplace_back(Link{.name = entry.path().filename()});
    bool greeted = false;
    if (Descriptor socket = connect_in(entry.path())) {
      link.channel = std::make_unique<Channel>(loop_, std::move(socket));
      link.channel->on_message = [&](Json& json) {
        auto message = read_message<RunnerMessage>(std::move(json));
        if (message.op != RunnerOp::Hello) return handle(link, std::move(message));
        greeted = true;
        for (const std::string& id : message.jobs.value()) {
          if (open.contains(id)) {
            link.jobs.insert(id);
          } else {
            link.send({.op = RunnerOp::Stop, .id = id});
          }
        }
      };
      const auto give_up = std::chrono::steady_clock::now() + std::chrono::seconds(30);
      while (!greeted && link.channel->is_open() && std::chrono::steady_clock::now() < give_up) {
        link.channel->drain(std::chrono::milliseconds(100));
      }
    }
    if (greeted && link.channel->is_open()) {
      listen_to(link);
    } else if (!bury(link, &open)) {
      doubtful.push_back(&link);
    }
  }
  for (const auto& [id, handlers] : open) {
    if (link_of(id) != nullptr) continue;
    // Listing it under that runner keeps the folder, our only evidence of the reboot, until the result is stored.
    if (!doubtful.empty()) doubtful.front()->jobs.insert(id);
    deliver(id, doubtful.empty() ? JobResult{Ending::NotStarted} : interrupted());
  }
  retire_unused();
}

void Runners::destroy_own() {
  if (own_ != nullptr) bury(*own_, nullptr, false);
}

void Runners::retire_unused() {
  links_.remove_if([&](const Link& link) {
    if (&link == own_ || !link.jobs.empty()) return false;
    std::error_code ignored;
    if (root_) remove_all(*root_ / link.name, ignored);
    return true;
  });
}

Runners::Link* Runners::link_of(const std::string& id) {
  const auto found = std::ranges::find_if(links_, [&](const Link& link) { return link.jobs.contains(id); });
  return found == links_.end() ? nullptr : &*found;
}

}  // namespace etesian
