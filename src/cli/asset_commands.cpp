#include "base/text.hpp"
#include "cli/common.hpp"
#include "cli/output.hpp"
#include "config/user_json.hpp"
#include "ops/dags.hpp"
#include "ops/runs.hpp"
#include "store/assets.hpp"

namespace etesian::cli {
namespace {

Json asset_row(Store& store, const AssetRef& asset) {
  if (asset.alias) return {{"name", asset.alias}, {"group", asset.group}};
  return {{"name", asset.name},
          {"uri", asset.uri},
          {"group", asset.group},
          {"extra", parse_user_json(asset.extra).value()},
          {"producing_dags", asset_producers(store, all_dags, asset)},
          {"scheduled_dags", asset_dependents(store, all_dags, asset)}};
}

Names names_of_assets(const std::vector<AssetRef>& assets, std::optional<std::string> AssetRef::*member) {
  Names names;
  for (const AssetRef& asset : assets) names.push_back((asset.*member).value());
  return names;
}

AssetRef require_asset(Workspace& workspace, const Invocation& in) {
  const AssetRef wanted{.name = in.find("--name"), .uri = in.find("--uri")};
  if (!wanted.name && !wanted.uri) throw UsageError("no asset was named", "give --name or --uri");
  workspace.load_dags();
  const std::vector<AssetRef> found = find_assets(workspace.store(), wanted);
  const std::string given = wanted.name ? *wanted.name : *wanted.uri;
  if (found.empty()) {
    fail_unknown("asset", given,
                 names_of_assets(find_assets(workspace.store()), wanted.name ? &AssetRef::name : &AssetRef::uri),
                 "see 'etesian assets list'");
  }
  if (found.size() > 1)
    throw Failure(fmt::format("'{}' names {} assets", given, found.size()), "give both --name and --uri");
  return found.front();
}

AssetRef require_alias(Workspace& workspace, const std::string& name) {
  workspace.load_dags();
  const std::vector<AssetRef> aliases = find_asset_aliases(workspace.store());
  const auto found = std::ranges::find(aliases, std::optional(name), &AssetRef::alias);
  if (found != aliases.end()) return *found;
  fail_unknown("asset alias", name, names_of_assets(aliases, &AssetRef::alias), "see 'etesian assets list --alias'");
}

int list_assets(const Invocation& in) {
  const bool aliases = in.has("--alias");
  const Names usual = aliases ? Names{"name", "group"} : Names{"name", "uri", "group", "extra"};
  Workspace workspace(in.settings());
  workspace.load_dags();
  std::vector<Json> rows;
  for (const AssetRef& asset : aliases ? find_asset_aliases(workspace.store()) : find_assets(workspace.store())) {
    const Json whole = asset_row(workspace.store(), asset);
    Json& row = rows.emplace_back(Json::object());
    for (const std::string& column : in.has("--columns") ? in.list("--columns") : usual) {
      if (!whole.contains(column)) {
        Names known;
        for (const auto& member : whole.items()) known.push_back(member.key());
        fail_unknown("column", column, known, fmt::format("choose among {}", fmt::join(known, ", ")));
      }
      row[column] = whole[column];
    }
  }
  print_rows(in, rows);
  return 0;
}

int show_asset(const Invocation& in) {
  if (in.has("--alias") && (!in.has("--name") || in.has("--uri"))) throw UsageError("--alias goes with --name alone");
  Workspace workspace(in.settings());
  const AssetRef asset = in.has("--alias") ? require_alias(workspace, in.text("--name")) : require_asset(workspace, in);
  print_rows(in, {asset_row(workspace.store(), asset)});
  return 0;
}

int list_asset_events(const Invocation& in) {
  const AssetEventQuery query{.name = in.find("--name"),
                              .uri = in.find("--uri"),
                              .alias = in.find("--alias"),
                              .ascending = false,
                              .limit = static_cast<int>(std::min(in.integer("--limit", 1).value(), 1'000'000'000LL))};
  Workspace workspace(in.settings());
  std::vector<Json> rows;
  const std::vector<AssetEvent> events = find_asset_events(workspace.store(), query);
  const bool has_keys =
      std::ranges::any_of(events, [](const AssetEvent& one) { return one.partition_key.has_value(); });
  for (const AssetEvent& event : events) {
    rows.push_back({{"id", event.id},
                    {"name", event.name},
                    {"uri", event.uri},
                    {"timestamp", event.timestamp},
                    {"source_dag_id", event.source_dag_id},
                    {"source_run_id", event.source_run_id},
                    {"source_task_id", event.source_task_id},
                    {"extra", parse_user_json(event.extra).value()}});
    if (has_keys) rows.back()["partition_key"] = event.partition_key;
  }
  // No events may mean a mistyped name.
  if (rows.empty() && (query.name || query.uri)) require_asset(workspace, in);
  if (rows.empty() && query.alias) require_alias(workspace, *query.alias);
  print_rows(in, rows);
  return 0;
}

int materialize_asset(const Invocation& in) {
  Workspace workspace(in.settings());
  const AssetRef asset = require_asset(workspace, in);
  const DagPtr dag = workspace.require_dag(
      only_producer(workspace.store(), all_dags, asset, "use 'etesian dags trigger' on the one that you mean"));
  const Run run = trigger_run(workspace, submitter(workspace), *dag,
                              {.dag_id = dag->dag_id, .run_type = RunType::Materialization}, {.user = account_name()});
  print_rows(in, {{{"dag_id", run.dag_id},
                   {"dag_run_id", run.run_id},
                   {"logical_date", spaced_or_null(run.logical_date)},
                   {"run_type", run.run_type},
                   {"state", run.state}}});
  warn_if_held(workspace, run.dag_id);
  return 0;
}

}  // namespace

void add_asset_commands(Subcommands& commands) {
  const Parameter name = option("--name", "The asset's name");
  const Parameter uri = option("--uri", "The asset's URI");
  commands.push_back(
      {"assets list",
       "List the assets",
       {flag("--alias", "List the aliases instead"),
        list_option("--columns", "Of name, uri, group, extra, producing_dags and scheduled_dags"), output_option()},
       list_assets});
  commands.push_back({"assets details",
                      "Print an asset, with the DAGs that update it and that it triggers",
                      {name, uri, flag("--alias", "The name is an alias's"), output_option()},
                      show_asset});
  commands.push_back({"assets events",
                      "List updates of assets, the latest first",
                      {name, uri, option("--alias", "Only those sent through this alias"),
                       option("--limit", "How many", "100"), output_option()},
                      list_asset_events});
  commands.push_back(
      {"assets materialize", "Trigger the DAG that updates an asset", {name, uri, output_option()}, materialize_asset});
}

}  // namespace etesian::cli
