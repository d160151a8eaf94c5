#include "base/text.hpp"
#include "jobs/log_store.hpp"
#include "ops/runs.hpp"
#include "server/paging.hpp"
#include "server/shapes.hpp"
#include "server/views.hpp"
#include "store/callbacks.hpp"

// The logs of tasks, and callbacks with theirs. A log's path comes from a stored record, never from the request.
namespace etesian::api {
namespace {

constexpr long long log_piece_size = 256 << 10;

/// Up to the last line end. If there is none and no more would fit, up to the last whole character.
size_t length_of_lines(std::string_view text, bool is_full) {
  const size_t lines = text.rfind('\n') + 1;
  if (lines > 0 || !is_full) return lines;
  size_t last = text.size() - 1;
  while (last > 0 && text.size() - last < 4 && (text[last] & 0xC0) == 0x80) --last;
  return last == 0 || (text[last] & 0x80) == 0 ? text.size() : last;
}

/// A log as it was when it was asked for.
struct LogSnapshot {
  std::shared_ptr<const LogReader> reader;
  bool is_finished;
  long long size = reader->size();

  [[nodiscard]] std::string bytes_at(long long offset, long long limit) const {
    const long long wanted = std::clamp(size - offset, 0LL, limit);
    std::string text = wanted == 0 ? "" : reader->read(offset, wanted).value_or("");
    if (std::ssize(text) != wanted) throw Failure("the log was cut short while it was being read");
    return text;
  }

  /// Up to `limit` bytes, which end with a line unless the log does or the line is longer. It moves `offset` past them.
  [[nodiscard]] std::string take_lines(long long& offset, long long limit, const Masker& masker) const {
    // The bytes on either side are read too, so that no choice of offsets shows part of a secret.
    const auto margin = static_cast<long long>(masker.longest());
    const long long before = std::min(offset, margin);
    const std::string text = bytes_at(offset - before, before + limit + margin);
    const size_t begin = std::min(static_cast<size_t>(before), text.size());
    const std::string_view wanted = std::string_view(text).substr(begin, static_cast<size_t>(limit));
    const bool is_last = is_finished && offset + std::ssize(wanted) == size;
    const size_t length = is_last ? wanted.size() : length_of_lines(wanted, std::ssize(wanted) == limit);
    offset += static_cast<long long>(length);
    return masker.mask_part(text, begin, begin + length);
  }
};

LogSnapshot require_log(const Exchange& in) {
  const int number = in.path_integer("try_number");
  const TaskInstance task = require_instance(in);
  if (number < 0 || number > std::max(task.try_number, 1))
    throw HttpError(404, fmt::format("task '{}' has no try {}", task.task_id, number));
  const bool is_between_tries = task.state == TaskState::None || task.state == TaskState::UpForRetry;
  const bool has_ended = !task.attempt_id && (is_finished(task.state) || (is_between_tries && task.try_number > 0));
  return {LogStore(in.settings()).open(task, number), number < task.try_number || has_ended};
}

Response slice_of(const Exchange& in, const LogSnapshot& log) {
  const long long wanted = in.query.at("offset"), limit = in.query.at("limit");
  long long offset = std::clamp(wanted < 0 ? log.size + wanted : wanted, 0LL, log.size);
  if (wanted < 0 && offset > 0) {
    const size_t line_end = log.bytes_at(offset - 1, limit).find('\n');
    if (line_end != std::string::npos && offset + static_cast<long long>(line_end) < log.size)
      offset += static_cast<long long>(line_end);
  }
  long long next = offset;
  const std::string text = log.take_lines(next, limit, in.context.masker());
  return json_response({{"text", text},
                        {"offset", offset},
                        {"next_offset", next},
                        {"size", log.size},
                        {"is_finished", log.is_finished}});
}

Response get_log_slice(Exchange& in) { return slice_of(in, require_log(in)); }

Response plain_log(LogSnapshot log) {
  log.is_finished = true;
  const auto next = [log, offset = 0LL](ThreadContext& context) mutable {
    std::string text = log.take_lines(offset, log_piece_size, context.masker());
    return Piece{std::move(text), offset >= log.size};
  };
  return {.content_type = "text/plain; charset=utf-8", .stream = next};
}

Response download_log(Exchange& in) {
  Response response = plain_log(require_log(in));
  response.headers.emplace_back("Content-Disposition",
                                fmt::format("attachment; filename=\"attempt-{}.log\"", in.path_integer("try_number")));
  return response;
}

/// "[2024-03-05 06:30:00,123] INFO - text" has a time and a level. Any other line is only text.
std::string log_record(std::string_view line) {
  constexpr size_t stamp_size = 25;
  static const TimeZone local = cctz::local_time_zone();
  const size_t dash = line.substr(0, stamp_size + 12).find(" - ");
  if (line.starts_with('[') && dash != std::string_view::npos && dash > stamp_size && line[stamp_size - 1] == ']') {
    std::string stamp(line.substr(1, stamp_size - 2));
    std::ranges::replace(stamp, ',', '.');
    if (Instant when; cctz::parse("%Y-%m-%d %H:%M:%E*S", stamp, local, &when)) {
      return to_text({{"timestamp", when},
                      {"level", lower(trim(line.substr(stamp_size, dash - stamp_size)))},
                      {"event", line.substr(dash + 3)}});
    }
  }
  return "{\"event\":" + to_text(line) + "}";
}

/// Airflow's two forms of a log: one JSON document, or a record a line.
struct RecordStream {
  LogSnapshot log;
  bool is_document;
  long long offset;
  bool has_begun = false, has_record = false;

  Piece operator()(ThreadContext& context) {
    const long long start = offset;
    const std::string text = log.take_lines(offset, log_piece_size, context.masker());
    Piece piece{is_document && !std::exchange(has_begun, true) ? "{\"content\":[" : "",
                offset == start || offset >= log.size};
    for (std::string_view rest = text; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), line.size() + 1));
      if (is_document && std::exchange(has_record, true)) piece.bytes += ',';
      piece.bytes += log_record(line);
      if (!is_document) piece.bytes += '\n';
    }
    if (is_document && piece.is_last) {
      piece.bytes +=
          fmt::format("],\"continuation_token\":{}}}", log.is_finished ? "null" : fmt::format("\"{}\"", offset));
    }
    return piece;
  }
};

Response get_log(Exchange& in) {
  const LogSnapshot log = require_log(in);
  const std::optional<long long> offset = parse_integer(member_or<std::string>(in.query, "token", "0"));
  if (offset.value_or(-1) < 0) throw HttpError(400, "the token is not one that this route gave");
  const std::string_view accepted = in.request.header("accept");
  if (accepted.starts_with("text/plain")) return plain_log(log);
  const bool is_document = !accepted.starts_with("application/x-ndjson");
  return {.content_type = is_document ? "application/json" : "application/x-ndjson",
          .stream = RecordStream{log, is_document, in.query.at("full_content").get<bool>() ? 0 : *offset}};
}

Callback require_callback(const Exchange& in) {
  if (std::optional<Callback> callback = find_callback(in.store(), in.scope, in.path("callback_id"))) return *callback;
  throw HttpError(404, fmt::format("there is no callback '{}'", in.path("callback_id")));
}

Json callback_view(const Exchange& /*in*/, const Callback& callback) {
  Json view = callback;
  for (const char* internal : {"subject", "attempt_id", "position"}) view.erase(internal);
  view["map_index"] = callback.task_id && callback.subject ? callback.subject->map_index : -1;
  return view;
}

Response list_callbacks(Exchange& in) {
  const auto filter = filters_of(in).get<CallbackFilter>();
  return collection(in, "callbacks", page_of_callbacks(in.store(), in.scope, filter, paging_of(in)), callback_view);
}

Response get_callback_log(Exchange& in) {
  const Callback callback = require_callback(in);
  return slice_of(in, {LogStore(in.settings()).open(callback), callback.state >= CallbackState::Success});
}

Response post_retry(Exchange& in) {
  return json_response(callback_view(in, retry_callback(in.store(), in.submitter(409), require_callback(in))));
}

}  // namespace

void add_log_routes(Routes& routes) {
  using namespace field;
  constexpr long long far = 1LL << 53;
  const Fields index{integer("map_index").otherwise(-1)};
  const Fields window{integer("offset").at_least(-far).at_most(far).otherwise(0),
                      integer("limit").at_least(1).at_most(1 << 20).otherwise(log_piece_size)};
  const Fields slice =
      shape::of({text("text"), integer("offset"), integer("next_offset"), integer("size"), flag("is_finished")});
  const Fields records =
      shape::of({object("content", {text("event").required(), instant("timestamp"), text("level")}).list()},
                {text("continuation_token")});
  const Fields callback =
      shape::of({text("id"), text("dag_id"), text("run_id"), integer("map_index"), choice<CallbackEvent>("event"),
                 text("name"), choice<CallbackState>("state"), integer("tries"), instant("created_at"), text("error")},
                {text("task_id"), instant("end_date")});
  const std::string log = "/dags/{dag_id}/dagRuns/{dag_run_id}/taskInstances/{task_id}/logs/{try_number}",
                    callbacks = "/api/v2/etesian/callbacks";
  add_route(routes, "GET", "/api/v2" + log, "get_log", Role::Viewer,
            "Stream a try's log as records, from its start or from a token", get_log)
      .with_query(index + Fields{flag("full_content").otherwise(false), text("token")})
      .with_reply(records);
  add_route(routes, "GET", "/api/v2/etesian" + log, "get_log_slice", Role::Viewer,
            "Get whole lines of a try's log; a negative offset is from its end", get_log_slice)
      .with_query(index + window)
      .with_reply(slice);
  add_route(routes, "GET", "/api/v2/etesian" + log + "/download", "download_log", Role::Viewer,
            "Download a try's log as text", download_log)
      .with_query(index);
  add_route(routes, "GET", callbacks, "get_callbacks", Role::Viewer, "List callbacks and their results", list_callbacks)
      .with_query(paging("-created_at") +
                  Fields{text("dag_id"), text("run_id"), text("task_id"), choice<CallbackState>("state")})
      .with_reply(shape::list("callbacks", callback));
  add_route(routes, "GET", callbacks + "/{callback_id}/log", "get_callback_log", Role::Viewer,
            "Get whole lines of a callback's log", get_callback_log)
      .with_query(window)
      .with_reply(slice);
  add_route(routes, "POST", callbacks + "/{callback_id}/retry", "retry_callback", Role::User,
            "Make a failed callback again", post_retry)
      .with_reply(callback);
}

}  // namespace etesian::api
