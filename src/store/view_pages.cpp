#include "store/view_pages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <set>

#include "store/definitions.hpp"
#include "store/listing.hpp"
#include "store/overview.hpp"

namespace etesian {
namespace view_rows {

struct OfRun {
  long long id = 0;
  std::string dag_id, run_id, run_type, state;
  std::optional<Instant> logical_date, data_interval_start, data_interval_end, run_after, created_at, start_date,
      end_date;
  std::optional<long long> clear_number, backfill_id;
  std::optional<std::string> conf, note, triggered_by, triggering_user_name, origin;
  bool is_test = false;
  std::optional<std::string> partition_key;
  std::optional<Instant> partition_date;
};
BOOST_DESCRIBE_STRUCT(OfRun, (),
                      (id, dag_id, run_id, run_type, state, logical_date, data_interval_start, data_interval_end,
                       run_after, created_at, start_date, end_date, clear_number, backfill_id, conf, note, triggered_by,
                       triggering_user_name, origin, is_test, partition_key, partition_date))

struct OfInstance {
  std::string dag_id, run_id, task_id;
  int map_index = -1, try_number = 0, max_tries = 0, pool_slots = 0;
  std::string state, pool;
  std::optional<Instant> start_date, end_date, logical_date, run_after, created_at;
  std::optional<std::string> note, map_label;
};
BOOST_DESCRIBE_STRUCT(OfInstance, (),
                      (dag_id, run_id, task_id, map_index, try_number, max_tries, pool_slots, state, pool, start_date,
                       end_date, logical_date, run_after, created_at, note, map_label))

struct OfXCom {
  long long dag_run_id = 0;
  std::string dag_id, run_id, task_id;
  int map_index = -1;
  std::string key;
  std::optional<Instant> timestamp, logical_date;
};
BOOST_DESCRIBE_STRUCT(OfXCom, (), (dag_run_id, dag_id, run_id, task_id, map_index, key, timestamp, logical_date))

}  // namespace view_rows

namespace {

constexpr int most_searched_for_page = 2000;
constexpr size_t most_rows_in_page = 500;
constexpr size_t most_bytes_in_page = size_t{4} << 20;
constexpr std::chrono::milliseconds most_time_for_page{20};
/// Each page repeats a search, so on a busy machine tiny ones would only add to the load.
constexpr size_t fewest_rows_in_late_page = 100;

class PageFiller {
 public:
  /// False once the page is full.
  bool add(Json row) {
    for (const Json& member : row) bytes_ += member.is_string() ? member.get_ref<const std::string&>().size() : 0;
    page.rows.push_back(std::move(row));
    return page.rows.size() < most_rows_in_page && bytes_ < most_bytes_in_page &&
           (page.rows.size() < fewest_rows_in_late_page || std::chrono::steady_clock::now() < until_);
  }

  ViewPage page;

 private:
  size_t bytes_ = 0;
  std::chrono::steady_clock::time_point until_ = std::chrono::steady_clock::now() + most_time_for_page;
};

/// A view of a table whose key starts with a run's.
struct HistoryView {
  std::string_view table;
  /// How many of ViewKey's members its key has.
  size_t key_length;
  /// What to take from the table, and then what to add to that `page`, with the joins that it needs.
  std::string_view taken, added, joins;
  /// The columns that `one_of` and `between` may name.
  Names texts, instants;
};

/// The key's columns that the query doesn't fix, and the condition that leads the index straight to the page.
struct KeyRange {
  std::string order, condition;
  SqlValues values;
};

KeyRange range_after(const ViewQuery& query, size_t key_length) {
  const ViewKey after = query.after.value_or(ViewKey{});
  const Names columns{"dag_id", "run_id", "task_id", "map_index", "\"key\""};
  const size_t fixed = query.dag_id ? 1 + size_t{query.run_id.has_value()} : 0;
  KeyRange range{.values = {{query.dag_id.value_or(after.dag_id), fixed == 2 ? *query.run_id : after.run_id,
                             after.task_id, static_cast<long long>(after.map_index), after.key}}};
  range.values.items.resize(key_length);
  Names conditions, free;
  for (size_t at = 0; at < key_length; ++at) {
    at < fixed ? conditions.push_back(columns[at] + " = ?") : free.push_back(columns[at]);
  }
  range.order = free.empty() ? "run_id" : fmt::format("{}", fmt::join(free, ", "));
  if (!free.empty())
    conditions.push_back(fmt::format("({}) > ({})", range.order, fmt::join(Names(free.size(), "?"), ", ")));
  range.condition = fmt::format("{}", fmt::join(conditions, " AND "));
  return range;
}

const std::string& filter_column(const std::string& name, const Names& allowed) {
  if (std::ranges::count(allowed, name) == 0) throw Failure(fmt::format("that view has no such filter on '{}'", name));
  return name;
}

template <class Row>
ViewPage read_history(Store& store, const ViewQuery& query, const HistoryView& view,
                      const std::function<void(const Row&, Json&)>& complete) {
  const KeyRange range = range_after(query, view.key_length);
  const std::string searched = fmt::format("{} WHERE {} ORDER BY {}", view.table, range.condition, range.order);
  SqlValues values{{static_cast<long long>(store.sees_tests())}};
  std::string filters = "is_test <= ?";
  for (const auto& [name, texts] : query.one_of) {
    filters += fmt::format(" AND \"{}\" IN (SELECT value FROM json_each(?))", filter_column(name, view.texts));
    values.items.emplace_back(to_text(texts));
  }
  for (const auto& [name, ends] : query.between) {
    filters += fmt::format(" AND \"{}\" BETWEEN ? AND ?", filter_column(name, view.instants));
    for (const Instant end : {ends.first, ends.second})
      values.items.emplace_back(static_cast<long long>(end.time_since_epoch().count()));
  }

  // The inner limit keeps the filters away from the search, so they can neither lengthen it nor choose another index.
  const std::vector<Row> rows =
      store.database().all<Row>(fmt::format("(SELECT page.*, {} FROM (SELECT {} FROM {} LIMIT {}) AS page {}) AS found"
                                            " WHERE {} ORDER BY {} LIMIT {}",
                                            view.added, view.taken, searched, most_searched_for_page, view.joins,
                                            filters, range.order, most_rows_in_page),
                                range.values, values);
  PageFiller filler;
  for (const Row& row : rows) {
    Json json = row;
    complete(row, json);
    if (filler.add(std::move(json))) continue;
    // With a whole key given there is no other row, and `after` would not move the search on.
    if (!query.run_id || view.key_length > 2) filler.page.next = filler.page.rows.back().template get<ViewKey>();
    return std::move(filler.page);
  }
  filler.page.next = store.database().first<ViewKey>(
      fmt::format("(SELECT dag_id, run_id, {}, {} FROM {} LIMIT 1 OFFSET {}) AS last_searched",
                  view.key_length > 2 ? "task_id, map_index" : "'' AS task_id, 0 AS map_index",
                  view.key_length > 4 ? "\"key\"" : "'' AS \"key\"", searched, most_searched_for_page - 1),
      range.values);
  return std::move(filler.page);
}

ViewPage read_runs(Store& store, const ViewQuery& query) {
  static const HistoryView view{
      "run",
      2,
      "rowid AS id, dag_id, run_id, run_type, state, logical_date, data_interval_start, data_interval_end, run_after,"
      " created_at, start_date, end_date, clear_number, backfill_id, origin, is_test, triggering_user_name,"
      " partition_key, partition_date,"
      " CASE WHEN length(conf) <= 2000 THEN conf END AS conf",
      "note, triggered_by",
      "LEFT JOIN remark ON remark.dag_id = page.dag_id AND remark.run_id = page.run_id AND remark.task_id = ''",
      {"dag_id", "run_id", "state", "run_type"},
      {"logical_date", "run_after", "start_date", "end_date", "data_interval_start", "data_interval_end"}};
  return read_history<view_rows::OfRun>(store, query, view, [&](const view_rows::OfRun& run, Json& row) {
    // A long one is read only if it fits in the page.
    if (!run.conf) row["conf"] = store.run({run.dag_id, run.run_id}).value().conf;
  });
}

ViewPage read_instances(Store& store, const ViewQuery& query) {
  static const HistoryView view{
      "task_instance",
      4,
      "dag_id, run_id, task_id, map_index, try_number, max_tries, pool_slots, state, pool, start_date, end_date",
      "logical_date, run_after, created_at, is_test,"
      " (SELECT note FROM remark WHERE dag_id = page.dag_id AND run_id = page.run_id"
      " AND task_id = page.task_id AND map_index = page.map_index) AS note, (SELECT map_label FROM rendered"
      " WHERE dag_id = page.dag_id AND run_id = page.run_id AND task_id = page.task_id AND map_index = page.map_index"
      " AND try_number = page.try_number) AS map_label",
      "CROSS JOIN run USING (dag_id, run_id)",
      {"dag_id", "run_id", "task_id", "state"},
      {"logical_date", "run_after", "start_date", "end_date"}};
  DagPtr dag;
  return read_history<view_rows::OfInstance>(store, query, view, [&](const view_rows::OfInstance& instance, Json& row) {
    if (!dag || dag->dag_id != instance.dag_id) dag = store.dag(instance.dag_id);
    const Task* task = dag ? dag->find(instance.task_id) : nullptr;
    if (task == nullptr) return;
    if (instance.pool.empty()) row.update({{"pool", task->pool}, {"pool_slots", task->pool_slots}});
    row.update({{"operator", task->operator_name},
                {"queue", task->queue},
                {"priority_weight", task->priority},
                {"task_display_name", task->display_name.value_or(task->task_id)}});
  });
}

ViewPage read_xcoms(Store& store, const ViewQuery& query) {
  static const HistoryView view{"xcom",
                                5,
                                "dag_id, run_id, task_id, map_index, \"key\", pushed_at AS \"timestamp\"",
                                "run.rowid AS dag_run_id, logical_date, is_test",
                                "CROSS JOIN run USING (dag_id, run_id)",
                                {"dag_id", "run_id", "task_id", "key"},
                                {"logical_date", "timestamp"}};
  return read_history<view_rows::OfXCom>(store, query, view, [&](const view_rows::OfXCom& xcom, Json& row) {
    if (!query.with_values) return;
    row["value"] = store.database().first<std::string>(
        "SELECT value FROM xcom WHERE dag_id = ? AND run_id = ? AND task_id = ? AND map_index = ? AND \"key\" = ?",
        xcom.dag_id, xcom.run_id, xcom.task_id, xcom.map_index, xcom.key);
  });
}

/// A view of what people define. Its one filter is `one_of["key"]`.
ViewPage read_named(const ViewQuery& query, Names names, const std::function<Json(const std::string&)>& row_for) {
  std::optional<std::set<std::string>> wanted;
  for (const auto& [column, texts] : query.one_of) {
    filter_column(column, {"key"});
    wanted.emplace(texts.begin(), texts.end());
  }
  std::ranges::sort(names);
  PageFiller filler;
  for (const std::string& name : names) {
    if ((query.after && name <= query.after->key) || (wanted && !wanted->contains(name))) continue;
    if (filler.add(row_for(name))) continue;
    filler.page.next = ViewKey{.key = name};
    break;
  }
  return std::move(filler.page);
}

Json row_of_dag(Store& store, const std::string& dag_id) {
  const DagStatus status = store.dag_status(dag_id).value();
  const DagPtr dag = store.dag(dag_id);
  const std::optional<FileLine> file = file_line(store, all_dags, status);
  std::set<std::string> owners;
  bool has_limits = false;
  for (const Task& task : dag->tasks) {
    owners.insert(task.owner);
    has_limits = has_limits || task.max_active_tis_per_dag || task.max_active_tis_per_dagrun;
  }
  const std::optional<ScheduledRun> next =
      dag->timetable->is_opaque() ? status.foreseen
                                  : dag->timetable->next(status.last_interval(), dag->restriction, clock_now());
  return {{"dag_id", dag_id},
          {"is_paused", status.is_paused},
          {"is_active", status.is_active},
          {"fileloc", status.file},
          {"last_parsed_time", file ? Json(file->loaded_at) : Json()},
          {"has_import_errors", file && file->errors != "[]"},
          {"owners", owners},
          {"tags", dag->tags},
          {"dag_display_name", dag->display_name.value_or(dag_id)},
          {"description", dag->description},
          {"root_dag_id", dag->parent_dag_id},
          {"timetable_summary", dag->schedule_summary()},
          {"max_active_tasks", dag->max_active_tasks},
          {"max_active_runs", dag->max_active_runs},
          {"max_consecutive_failed_dag_runs", dag->max_consecutive_failed_runs},
          {"has_task_concurrency_limits", has_limits},
          {"fail_fast", dag->fail_fast},
          {"next_dagrun_data_interval_start", next ? Json(next->logical_date()) : Json()},
          {"next_dagrun_data_interval_end", next ? Json(next->interval_end()) : Json()},
          {"next_dagrun_create_after", next ? Json(next->run_after) : Json()}};
}

ViewPage read_pools(Store& store, const ViewQuery& query) {
  std::map<std::string, PoolUse> uses;
  if (query.with_values) uses = use_of_pools(store, all_dags);
  return read_named(query, store.database().all<std::string>("SELECT name FROM pool"), [&](const std::string& name) {
    Json row = find_pool(store, name);
    const PoolUse& use = uses[name];
    if (query.with_values)
      row.update({{"running", use.running}, {"deferred", use.deferred}, {"scheduled", use.scheduled}});
    return row;
  });
}

}  // namespace

ViewPage read_view(Store& store, const ViewQuery& query) {
  if (query.run_id && !query.dag_id) throw Failure("a run_id needs a dag_id");
  const Snapshot snapshot(store);
  switch (query.view) {
    case ViewName::Runs:
      return read_runs(store, query);
    case ViewName::Instances:
      return read_instances(store, query);
    case ViewName::XComs:
      return read_xcoms(store, query);
    case ViewName::Dags:
      return read_named(query, store.database().all<std::string>("SELECT dag_id FROM dag"),
                        [&](const std::string& dag_id) { return row_of_dag(store, dag_id); });
    case ViewName::Variables:
      return read_named(query, variable_keys(store), [&](const std::string& key) {
        Json row = query.with_values ? store.variable(key) : sealed_variable(store, key);
        if (!query.with_values) row.erase("value");
        return row;
      });
    case ViewName::Connections:
      return read_named(query, connection_ids(store), [&](const std::string& conn_id) {
        if (query.with_values) return Json(store.connection(conn_id));
        Connection sealed = store.database().first<Connection>("connection WHERE conn_id = ?", conn_id).value();
        sealed.password = sealed.extra = std::nullopt;
        return Json(sealed);
      });
    case ViewName::Pools:
      break;
  }
  return read_pools(store, query);
}

}  // namespace etesian
