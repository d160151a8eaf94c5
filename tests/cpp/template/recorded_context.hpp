#pragma once

#include "base/json.hpp"
#include "template/render.hpp"

namespace etesian::templates {

/// A context in the form of tests/conformance/tables/template_contexts.json.
class RecordedContext : public Lookups {
 public:
  explicit RecordedContext(Json recorded) : recorded_(std::move(recorded)) {
    const Json& from = recorded_;
    context = {.dialect = member_or(from, "dialect", 3),
               .removed_names = member_or(from, "removed_names", false),
               .dag_id = from.at("dag_id"),
               .task_id = from.at("task_id"),
               .owner = from.at("owner"),
               .dag_time_zone = from.at("timezone"),
               .try_number = from.at("try_number"),
               .max_tries = member_or(from, "max_tries", 0),
               .map_index = from.at("map_index"),
               .run_id = from.at("run_id"),
               .run_type = from.at("run_type"),
               .logical_date = optional_member<Instant>(from, "logical_date"),
               .run_after = from.at("run_after").get<Instant>(),
               .run_start_date = optional_member<Instant>(from, "start_date"),
               .previous_logical_date = optional_member<Instant>(from, "previous_logical_date"),
               .next_logical_date = optional_member<Instant>(from, "next_logical_date"),
               .conf = to_text(from.at("conf")),
               .params = std::vector{to_text(from.at("params")), to_text(from.at("conf"))}};
    if (const auto start = optional_member<Instant>(from, "data_interval_start")) {
      context.data_interval = {*start, from.at("data_interval_end").get<Instant>()};
    }
  }

  std::optional<std::string> render(std::string_view source) { return templates::render(source, context, *this); }

  std::optional<std::string> variable(const std::string& key) override {
    const Json& variables = recorded_.at("variables");
    return variables.contains(key) ? std::optional<std::string>(variables.at(key).get<std::string>()) : std::nullopt;
  }

  std::optional<Connection> connection(const std::string& conn_id) override {
    if (!recorded_.at("connections").contains(conn_id)) return std::nullopt;
    const Json& fields = recorded_.at("connections").at(conn_id);
    const auto text = [&](const char* name) { return optional_member<std::string>(fields, name); };
    return Connection{.conn_id = conn_id,
                      .conn_type = text("conn_type"),
                      .host = text("host"),
                      .login = text("login"),
                      .password = text("password"),
                      .schema = text("schema"),
                      .port = optional_member<int>(fields, "port"),
                      .extra = text("extra")};
  }

  std::optional<std::string> xcom(const std::string& task_id, const std::string& key) override {
    const Json& xcoms = recorded_.at("xcoms");
    if (!xcoms.contains(task_id) || !xcoms.at(task_id).contains(key)) return std::nullopt;
    return to_text(xcoms.at(task_id).at(key));
  }

  Context context;

 private:
  Json recorded_;
};

}  // namespace etesian::templates
