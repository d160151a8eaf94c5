#include "base/text.hpp"
#include "server/listing.hpp"
#include "server/shapes.hpp"
#include "server/views.hpp"

// The files behind DAGs: their text, versions and import errors.
namespace etesian::api {
namespace {

struct VersionKey {
  std::string dag_id, version;
  int number = 0;
};
BOOST_DESCRIBE_STRUCT(VersionKey, (), (dag_id, version, number))

/// The one in use, if no number is given.
VersionKey require_version(const Exchange& in, std::optional<int> number) {
  const DagPtr dag = require_dag(in);
  const auto found =
      number
          ? in.database().first<VersionKey>("dag_version WHERE dag_id = ? AND number = ?", dag->dag_id, *number)
          : in.database().first<VersionKey>("dag_version WHERE dag_id = ? AND version = ?", dag->dag_id, dag->version);
  if (!found) throw HttpError(404, fmt::format("DAG '{}' has no version {}", dag->dag_id, number.value_or(0)));
  return *found;
}

Response get_source(Exchange& in) {
  const VersionKey key = require_version(in, optional_member<int>(in.query, "version_number"));
  const auto text = in.database().first<std::string>(
      "SELECT text FROM dag_version JOIN dag_source ON digest = source WHERE dag_id = ? AND version = ?", key.dag_id,
      key.version);
  if (in.request.header("accept").starts_with("text/plain")) {
    return {.content_type = "text/plain; charset=utf-8", .body = in.context.masker().mask(text.value_or(""))};
  }
  return json_response({{"content", text},
                        {"dag_id", key.dag_id},
                        {"version_number", key.number},
                        {"dag_display_name", display_name(in, key.dag_id)}});
}

Response get_dag_version(Exchange& in) {
  const VersionKey key = require_version(in, in.path_integer("version_number"));
  return json_response(version_view(in, key.dag_id, key.version));
}

Response list_dag_versions(Exchange& in) {
  if (in.path("dag_id") != "~") std::ignore = require_dag(in);
  Listing list(in, "dag_version");
  list.in_path("dag_id", "dag_id");
  list.equal("version_number", "number");
  list.equal("bundle_name", fmt::format("'{}'", only_bundle));
  list.equal("bundle_version", "NULL");
  list.order({{"id", "created_at"}, {"version_number", "number"}, {"bundle_name", "NULL"}, {"bundle_version", "NULL"}},
             "dag_id; number");
  Json rows = Json::array();
  for (const VersionKey& key : list.page<VersionKey>()) rows.push_back(version_view(in, key.dag_id, key.version));
  return collection("dag_versions", std::move(rows), list.total());
}

/// From the path, so that it lasts while the file stays broken.
int import_error_id(const DagFile& file) { return std::stoi(digest(file.path).substr(0, 7), nullptr, 16); }

Json import_error_view(const Exchange& in, const DagFile& file) {
  std::string trace;
  for (const Diagnostic& error : file.errors) trace += fmt::format("{}\n", trim(to_string(error)));
  return {{"import_error_id", import_error_id(file)},
          {"timestamp", file.loaded_at},
          {"filename", relative_file(in, file.path)},
          {"bundle_name", only_bundle},
          {"stack_trace", trace},
          {"errors", file.errors}};
}

Response list_import_errors(Exchange& in) {
  Listing list(in, "dag_file");
  list.where("errors <> '[]'");
  list.like("filename_pattern", "path");
  list.order({{"id", "path"},
              {"import_error_id", "path"},
              {"filename", "path"},
              {"timestamp", "loaded_at"},
              {"bundle_name", "NULL"},
              {"stacktrace", "errors"}},
             "path");
  Json rows = Json::array();
  for (const DagFile& file : list.page<DagFile>()) rows.push_back(import_error_view(in, file));
  return collection("import_errors", std::move(rows), list.total());
}

Response get_import_error(Exchange& in) {
  const int id = in.path_integer("import_error_id");
  for (const DagFile& file : in.database().all<DagFile>("dag_file WHERE errors <> '[]'")) {
    if (import_error_id(file) == id) return json_response(import_error_view(in, file));
  }
  throw HttpError(404, fmt::format("there is no import error {}", id));
}

Response reload_file(Exchange& in) {
  for (const std::string& path : in.database().all<std::string>("SELECT path FROM dag_file")) {
    if (digest(path) != in.path("file_token")) continue;
    in.workspace().request_reload({path});
    return json_response(nullptr, 201);
  }
  throw HttpError(404, "no DAG file has that token");
}

}  // namespace

void add_source_routes(Routes& routes) {
  using namespace field;
  const Fields error = shape::of({integer("import_error_id"), instant("timestamp"), text("filename"),
                                  text("stack_trace"), object("errors").list()});
  const std::string versions = "/api/v2/dags/{dag_id}/dagVersions";
  routes.push_back({"GET",
                    "/api/v2/dagSources/{dag_id}",
                    "get_dag_source",
                    Role::Viewer,
                    "Get the text of a DAG's file",
                    {integer("version_number")},
                    {},
                    get_source,
                    200,
                    shape::of({text("dag_id"), integer("version_number")}, {text("content")})});
  routes.push_back({"GET",
                    versions,
                    "get_dag_versions",
                    Role::Viewer,
                    "List a DAG's versions; ~ is every DAG",
                    paging("id") + Fields{integer("version_number"), text("bundle_name"), text("bundle_version")},
                    {},
                    list_dag_versions,
                    200,
                    shape::list("dag_versions", shape::version())});
  routes.push_back({"GET",
                    versions + "/{version_number}",
                    "get_dag_version",
                    Role::Viewer,
                    "Get a version of a DAG",
                    {},
                    {},
                    get_dag_version,
                    200,
                    shape::version()});
  routes.push_back({"GET",
                    "/api/v2/importErrors",
                    "get_import_errors",
                    Role::Viewer,
                    "List the files that fail to load",
                    paging("id") + Fields{text("filename_pattern")},
                    {},
                    list_import_errors,
                    200,
                    shape::list("import_errors", error)});
  routes.push_back({"GET",
                    "/api/v2/importErrors/{import_error_id}",
                    "get_import_error",
                    Role::Viewer,
                    "Get one file's errors",
                    {},
                    {},
                    get_import_error,
                    200,
                    error});
  routes.push_back({"PUT",
                    "/api/v2/parseDagFile/{file_token}",
                    "reparse_dag_file",
                    Role::User,
                    "Have a DAG's file loaded again",
                    {},
                    {},
                    reload_file,
                    201});
}

}  // namespace etesian::api
