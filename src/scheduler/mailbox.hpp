#pragma once

#include "config/settings.hpp"
#include "store/store.hpp"

// How orders reach the one writer of run state: the service if it is up, and else whoever gave them.
namespace etesian {

/// The service's lock, its doorbell and its runners' folders. It is beside the database, which is what is guarded.
[[nodiscard]] Path service_folder(const Settings& settings);
[[nodiscard]] Path runner_root(const Settings& settings);

/// Makes this process the home's one scheduler until the descriptor closes, or throws a Failure.
[[nodiscard]] Descriptor lock_service(const Settings& settings);
[[nodiscard]] bool service_holds_lock(const Settings& settings);
/// The dags folder of the service that took the lock last, which a command's own settings need not name.
[[nodiscard]] Path folder_in_service(const Settings& settings);

/// The bytes that the doorbell carries.
enum class Ring : char { Mail = 'm', Rescan = 'r' };
void ring_service(const Settings& settings, Ring ring);
[[nodiscard]] Descriptor open_doorbell(const Settings& settings);

/// Decides an order and applies it. Call it inside a transaction, as the writer.
Decision carry_out(const Order& order, Store& store, Instant now);

/// Carries out the stored orders, oldest first, and stores their answers.
void answer_mail(Store& store, const std::function<Answer(const Order&)>& carry);

/// Returns when the order has been carried out and committed. It is stored first, so it outlives a service that dies.
[[nodiscard]] Answer post_order(const Order& order, Store& store, const Settings& settings);

}  // namespace etesian
