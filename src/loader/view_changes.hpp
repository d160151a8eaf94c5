#pragma once

#include "protocol/requests.hpp"
#include "store/store.hpp"

namespace etesian {

/// Has a command stored, and then gives its answer.
using SubmitCommand = std::function<void(const Command& command, std::function<void(const Answer&)> then)>;

/// Decides a command and stores it here and now. It is for runs that no scheduler is driving.
[[nodiscard]] Answer carry_out_in_place(const Command& command, Store& store);

/// Answers `view.write`. Every command is tried out first, and if one would be refused nothing is changed. `own_run` is
/// the asker's, if it has one.
void write_views(Store& store, const request::ViewWrite& asked, const SubmitCommand& submit,
                 const std::optional<RunKey>& own_run, const Respond& respond);

}  // namespace etesian
