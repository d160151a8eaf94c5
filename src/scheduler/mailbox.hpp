#pragma once

#include "scheduler/doorbell.hpp"
#include "scheduler/leadership.hpp"

// How orders reach the one writer of run state: the service if it is up, and else whoever gave them.
namespace etesian {

/// Decides an order and applies it. Call it inside a transaction, as the writer.
Decision carry_out(const Order& order, Store& store, Instant now);

/// Carries out the stored orders, oldest first, and stores their answers. One that gets none is left for the next call.
void answer_mail(Store& store, const std::function<std::optional<Answer>(const Order&)>& carry);

/// Returns when the order has been carried out and committed. It is stored first, so it outlives a service that dies.
[[nodiscard]] Answer post_order(const Order& order, Store& store, const Settings& settings);

}  // namespace etesian
