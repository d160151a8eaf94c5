#include "runner/runners.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.hpp"
#include "process/python.hpp"
#include "runner/job.hpp"
#include "runner/journal.hpp"
#include "runner/task_settings.hpp"

namespace etesian {
namespace {

Json interrupted() {
  return {{"outcome", "interrupted"}, {"error", "the try was interrupted: the process that watched it died"}};
}

Json never_started() { return {{"outcome", "not_started"}}; }

/// A copy of a home has the same names, and must not take the original's processes for its own.
std::string mark_of(const std::optional<Path>& root, const std::string& name) {
  struct stat folder {};
  if (root) stat((*root / name).c_str(), &folder);
  return fmt::format("{}-{}-{}", name, folder.st_dev, folder.st_ino);
}

Json could_not_start(const std::string& why) { return {{"outcome", "not_started"}, {"error", why}}; }

}  // namespace

Runners::Runners(EventLoop& loop, const Settings& settings, std::optional<Path> root, RequestHandler on_request)
    : loop_(loop), settings_(settings), root_(std::move(root)), on_request_(std::move(on_request)) {}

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
  own_ = &links_.emplace_back(Link{.name = name, .pid = pid});
  own_->channel = std::make_unique<Channel>(loop_, std::move(ours));
  listen_to(*own_);
  return *own_;
}

void Runners::listen_to(Link& link) {
  link.channel->on_message = [this, &link](Json& message) { handle(link, message); };
  link.channel->on_close = [this, &link] {
    bury(link, nullptr);
    retire_unused();
  };
}

void Runners::start(const std::string& id, Json order, JobHandlers handlers) {
  handlers_[id] = std::move(handlers);
  order["op"] = "start";
  order["id"] = id;
  try {
    Link& link = own_link();
    link.jobs.insert(id);
    link.channel->send(order);
  } catch (const std::exception& error) {
    deliver(id, could_not_start(error.what()));
  }
}

void Runners::stop(const std::string& id) {
  if (Link* link = link_of(id); link != nullptr && link->channel) link->channel->send({{"op", "stop"}, {"id", id}});
}

void Runners::renew(const std::string& id, Duration kill_at) {
  if (Link* link = link_of(id); link != nullptr && link->channel)
    link->channel->send({{"op", "renew"}, {"id", id}, {"kill_at", kill_at}});
}

void Runners::acknowledge(const std::string& id) {
  Link* link = link_of(id);
  if (link == nullptr) return;
  if (link->channel) link->channel->send({{"op", "ack"}, {"id", id}});
  link->jobs.erase(id);
  if (link != own_) retire_unused();
}

void Runners::handle(Link& link, Json& message) {
  const auto id = member_or<std::string>(message, "id");
  const auto found = handlers_.find(id);
  if (message["op"] == "ended") {
    deliver(id, std::move(message["result"]));
  } else if (message["op"] == "output") {
    if (found != handlers_.end() && found->second.on_output) found->second.on_output(message["text"]);
  } else if (message["op"] == "request") {
    const Respond respond = [this, name = link.name, id,
                             number = message["message"].value("number", 0)](const Reply& reply) {
      const auto asker = std::ranges::find(links_, name, &Link::name);
      if (asker == links_.end() || !asker->channel) return;
      asker->channel->send(
          {{"op", "reply"}, {"id", id}, {"number", number}, {"message", reply.message}, {"mask", reply.secrets}});
    };
    (found != handlers_.end() ? found->second.on_request : on_request_)(message["message"], respond);
  }
}

void Runners::deliver(const std::string& id, Json result) {
  auto entry = handlers_.extract(id);
  if (!entry) return;
  loop_.post([handler = std::move(entry.mapped().on_result), result = std::move(result)]() mutable {
    handler(std::move(result));
  });
}

bool Runners::bury(Link& link, const std::map<std::string, JobHandlers>* claimed) {
  link.channel.reset();
  Family(fmt::format("{}={}", runner_mark, mark_of(root_, link.name))).destroy();
  int status = 0;
  if (link.pid != 0) waitpid(link.pid, &status, WNOHANG);
  if (&link == own_) own_ = nullptr;
  Journal::Contents journal = root_ ? Journal::read(*root_ / link.name) : Journal::Contents{};
  for (const auto& [id, result] : journal.attempts) {
    if (claimed != nullptr && claimed->contains(id)) link.jobs.insert(id);
  }
  for (const std::string& id : link.jobs) {
    const auto entry = journal.attempts.find(id);
    if (entry == journal.attempts.end()) {
      deliver(id, journal.is_complete ? could_not_start("the runner " + describe_exit(status)) : interrupted());
    } else {
      deliver(id, entry->second.is_null() ? interrupted() : std::move(entry->second));
    }
  }
  return journal.is_complete;
}

void Runners::recover(std::map<std::string, JobHandlers> open) {
  handlers_.insert(open.begin(), open.end());
  create_directories(root_.value());
  std::vector<Link*> doubtful;
  for (const auto& entry : std::filesystem::directory_iterator(*root_)) {
    if (!entry.is_directory() || (own_ != nullptr && entry.path().filename() == own_->name)) continue;
    Link& link = links_.emplace_back(Link{.name = entry.path().filename()});
    bool greeted = false;
    if (Descriptor socket = connect_in(entry.path())) {
      link.channel = std::make_unique<Channel>(loop_, std::move(socket));
      link.channel->on_message = [&](Json& message) {
        if (message["op"] != "hello") return handle(link, message);
        greeted = true;
        for (const std::string id : message["jobs"]) {
          if (open.contains(id)) {
            link.jobs.insert(id);
          } else {
            link.channel->send({{"op", "stop"}, {"id", id}});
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
    // The evidence of a reboot is kept until these are stored.
    if (!doubtful.empty()) doubtful.front()->jobs.insert(id);
    deliver(id, doubtful.empty() ? never_started() : interrupted());
  }
  retire_unused();
}

void Runners::destroy_own() {
  if (own_ != nullptr) bury(*own_, nullptr);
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
