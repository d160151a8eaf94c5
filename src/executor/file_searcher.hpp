#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "process/event_loop.hpp"

namespace etesian {

/// Makes file sensors' searches on threads, so that a large tree or a dead mount holds up nothing else.
class FileSearcher {
 public:
  using Then = std::function<void(bool is_found)>;

  explicit FileSearcher(EventLoop& loop) : loop_(loop) {}

  /// `then` is called from the loop, with the answer of a search that began after this call.
  void search(const std::string& pattern, bool recursive, Then then);

 private:
  using Pattern = std::pair<std::string, bool>;
  struct Answers;
  struct Search {
    /// Who asked before the search under way began, and who has asked since. Each group shares one search.
    std::vector<Then> served, waiting;
    /// While set, it counts against the limit on threads.
    Subscription turn;
  };

  void start_next();
  void take_answers();

  EventLoop& loop_;
  std::map<Pattern, Search> searches_;
  std::deque<Pattern> queue_;
  int turns_ = 0;
  /// Shared with the threads, since one that hangs must not keep the service from stopping.
  std::shared_ptr<Answers> answers_;
  Subscription arrivals_, retry_;
};

}  // namespace etesian
