#include <map>
#include <mutex>
#include <set>
#include <tuple>

#include "check/relations.hpp"
#include "server/route.hpp"
#include "server/shapes.hpp"
#include "store/overview.hpp"

// The graph across DAGs.
namespace etesian::api {
namespace {

using DagLinks = std::set<std::pair<check::ExternalKind, std::string>>;

/// The DAGs that this one's tasks wait for, trigger or clear. A document is read once for each load of its file.
DagLinks links_of_dag(Store& store, const DagLine& dag) {
  struct Known {
    std::string version;
    std::optional<Instant> loaded_at;
    DagLinks links;
  };
  static std::mutex mutex;
  static std::map<std::string, Known> all_known;
  const std::lock_guard lock(mutex);
  Known& known = all_known[dag.dag_id];
  if (known.version == dag.version && known.loaded_at == dag.loaded_at) return known.links;

  DagLinks links;
  Json document = stored_document(store, dag);
  for (const Json& task : document["tasks"]) {
    const std::optional<check::ExternalRef> external = check::external_of(task);
    if (!external || external->dag_id.empty() || external->dag_id == dag.dag_id) continue;
    if (!check::is_template(external->dag_id)) links.emplace(external->kind, external->dag_id);
  }
  known = {dag.version, dag.loaded_at, links};
  return links;
}

class DependencyGraph {
 public:
  explicit DependencyGraph(const std::vector<DagLine>& dags) {
    for (const DagLine& dag : dags) dags_[dag.dag_id] = &dag;
  }

  [[nodiscard]] bool has_dag(const std::string& dag_id) const { return dags_.contains(dag_id); }

  /// These two add a node, and return its id.
  std::string dag(const std::string& dag_id) {
    const auto found = dags_.find(dag_id);
    return found == dags_.end() ? node("missing_dag", dag_id) : node("dag", dag_id, *found->second);
  }
  std::string node(const std::string& kind, const std::string& name, const DagLine& line = {}) {
    const auto [found, is_new] = nodes_.try_emplace(kind + ':' + name);
    if (is_new) {
      found->second = {{"id", found->first},
                       {"kind", kind},
                       {"name", name},
                       {"state", line.latest_state},
                       {"is_paused", line.is_paused}};
    }
    return found->first;
  }

  void join(const std::string& from, const std::string& to, std::string_view kind) { edges_.emplace(from, to, kind); }

  [[nodiscard]] Json reply() && {
    Json nodes = Json::array(), edges = Json::array();
    for (auto& entry : nodes_) nodes.push_back(std::move(entry.second));
    for (const auto& [from, to, kind] : edges_) edges.push_back({{"from", from}, {"to", to}, {"kind", kind}});
    return {{"nodes", std::move(nodes)}, {"edges", std::move(edges)}};
  }

 private:
  std::map<std::string, const DagLine*> dags_;
  std::map<std::string, Json> nodes_;
  std::set<std::tuple<std::string, std::string, std::string>> edges_;
};

void add_asset_edges(DependencyGraph& graph, const std::vector<AssetLine>& uses) {
  std::map<std::string, std::string> names_by_uri;
  for (const AssetLine& use : uses) {
    if (use.name && use.uri) names_by_uri.emplace(*use.uri, *use.name);
  }
  for (const AssetLine& use : uses) {
    if (!graph.has_dag(use.dag_id)) continue;
    const std::string uri = use.uri.value_or("");
    const std::string name = use.name.value_or(names_by_uri.try_emplace(uri, uri).first->second);
    const std::string asset = use.alias ? graph.node("alias", *use.alias) : graph.node("asset", name);
    const std::string dag = graph.dag(use.dag_id);
    graph.join(use.is_outlet ? dag : asset, use.is_outlet ? asset : dag, "asset");
  }
}

Response show_dependencies(Exchange& in) {
  const std::vector<DagLine> dags = dag_lines(in.store(), in.scope);
  DependencyGraph graph(dags);
  for (const DagLine& line : dags) {
    for (const auto& [kind, dag_id] : links_of_dag(in.store(), line)) {
      const std::string own = graph.dag(line.dag_id), other = graph.dag(dag_id);
      const bool waits = kind == check::ExternalKind::Sensor;
      graph.join(waits ? other : own, waits ? own : other, name_of(kind));
    }
  }
  add_asset_edges(graph, asset_lines(in.store(), in.scope));
  return json_response(std::move(graph).reply());
}

}  // namespace

void add_dependency_routes(Routes& routes) {
  using namespace field;
  const Fields node =
      shape::of({text("id"), choice("kind", {"dag", "missing_dag", "asset", "alias"}), text("name"), flag("is_paused")},
                {choice<RunState>("state")});
  const Fields edge = shape::of({text("from"), text("to"), choice("kind", {"sensor", "trigger", "marker", "asset"})});
  add_route(routes, "GET", "/api/v2/etesian/dependencies", "get_dependencies", Role::Viewer,
            "Get the sensors, triggers, markers and assets between DAGs; work flows along each edge", show_dependencies)
      .with_reply(shape::of({object("nodes", node).list(), object("edges", edge).list()}));
}

}  // namespace etesian::api
