#include "loader/view_changes.hpp"

#include <memory>

#include "base/text.hpp"
#include "store/definitions.hpp"
#include "store/runs.hpp"

namespace etesian {
namespace {

/// The commands of one request are carried out in one turn of the scheduler.
constexpr size_t most_view_changes = 100;

struct Order {
  Command command;
  /// The one run that it is about, if any.
  std::optional<RunKey> run;
};

std::optional<Order> order_in(const ViewChange& change) {
  if (change.pool) return Order{SetPools{{*change.pool}}};
  if (change.delete_pool) return Order{*change.delete_pool};
  if (change.pause) return Order{*change.pause};
  if (change.clear) return Order{*change.clear, change.clear->selections.at(0).run};
  if (change.mark) return Order{*change.mark, change.mark->marks.at(0).selection.run};
  if (change.mark_run) return Order{*change.mark_run, change.mark_run->run};
  if (change.delete_run) return Order{*change.delete_run, change.delete_run->run};
  return std::nullopt;
}

/// To delete what has already gone is no fault in SQL. It also happens when a request is repeated after a crash.
bool is_fault(const Answer& answer, const Command& command, Store& store) {
  if (!answer.refusal) return false;
  if (const auto* of_run = std::get_if<DeleteRun>(&command)) return store.run(of_run->run).has_value();
  if (const auto* of_pool = std::get_if<DeletePool>(&command)) return find_pool(store, of_pool->name).has_value();
  return true;
}

void store_definitions(Store& store, const std::vector<ViewChange>& changes) {
  Transaction transaction(store);
  for (const ViewChange& change : changes) {
    if (change.variable) store.put_variable(*change.variable);
    if (!change.connection.is_null()) store.put_connection(change.connection.get<Connection>());
    if (change.delete_variable) store.delete_variable(*change.delete_variable);
    if (change.delete_connection) store.delete_connection(*change.delete_connection);
    if (const auto& note = change.note) put_note(store, note->run, note->text, note->task_id, note->map_index);
  }
  transaction.commit();
}

}  // namespace

Answer carry_out_in_place(const Command& command, Store& store) {
  Transaction transaction(store);
  Decision decision = decide(command, store, clock_now());
  store.apply(decision.changes);
  transaction.commit();
  return std::move(decision.answer);
}

void write_views(Store& store, const request::ViewWrite& asked, const SubmitCommand& submit,
                 const std::optional<RunKey>& own_run, const Respond& respond) {
  if (asked.changes.size() > most_view_changes)
    throw Failure(fmt::format("a request may have up to {} changes", most_view_changes));
  std::vector<Order> orders;
  for (const ViewChange& change : asked.changes) {
    std::optional<Order> order = order_in(change);
    if (!order) continue;
    const Answer answer = decide(order->command, store, clock_now()).answer;
    if (is_fault(answer, order->command, store)) return respond(error_reply(in_one_line(*answer.refusal), answer.code));
    orders.push_back(std::move(*order));
  }
  if (asked.dry_run) return respond(value_reply(nullptr));
  if (orders.size() < asked.changes.size()) store_definitions(store, asked.changes);
  if (orders.empty()) return respond(value_reply(nullptr));

  struct Progress {
    size_t left;
    Reply reply = value_reply(nullptr);
  };
  const auto progress = std::make_shared<Progress>(Progress{orders.size()});
  for (const Order& order : orders) {
    // Having passed the trial, these are refused only because their subject has gone.
    const bool may_be_gone = std::holds_alternative<DeletePool>(order.command) ||
                             (std::holds_alternative<DeleteRun>(order.command) && !store.run(order.run.value()));
    const auto then = [progress, may_be_gone, respond](const Answer& answer) {
      if (answer.refusal && !may_be_gone) progress->reply = error_reply(in_one_line(*answer.refusal), answer.code);
      if (--progress->left == 0) respond(progress->reply);
    };
    // The service would take a test's run over, and run it for real.
    const bool is_of_past_test = order.run && order.run != own_run && store.run(*order.run).value_or(Run{}).is_test;
    is_of_past_test ? then(carry_out_in_place(order.command, store)) : submit(order.command, then);
  }
}

}  // namespace etesian
