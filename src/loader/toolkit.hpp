#pragma once

#include "loader/loader.hpp"

namespace etesian {

/// What it takes to run users' code, joined up. Nothing starts until it is used.
class Toolkit {
 public:
  /// `runner_root` is as for Runners: the service gives one, and commands don't.
  Toolkit(const Settings& its_settings, Store& its_store, std::optional<Path> runner_root)
      : settings(its_settings),
        store(its_store),
        requests(settings, store),
        runners(loop, settings, std::move(runner_root),
                [this](const Json& request, const Respond& respond) { loader.answer(request, respond); }),
        loader(loop, settings, store, requests, runners) {}

  const Settings& settings;
  Store& store;
  EventLoop loop;
  Requests requests;
  Runners runners;
  Loader loader;
};

}  // namespace etesian
