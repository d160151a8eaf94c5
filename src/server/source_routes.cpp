#include "base/text.hpp"
#include "server/paging.hpp"
#include "server/shapes.hpp"
#include "server/views.hpp"
#include "store/dags.hpp"
#include "store/sources.hpp"

// The files behind DAGs: their text, versions and import errors.
namespace etesian::api {
namespace {

/// The one in use, if no number is given.
VersionKey require_version(const Exchange& in, std::optional<int> number) {
  const DagPtr dag = require_dag(in);
  const auto found = find_version(in.store(), *dag, number);
  if (!found) throw HttpError(404, fmt::format("DAG '{}' has no version {}", dag->dag_id, number.value_or(0)));
  return *found;
}

Response get_source(Exchange& in) {
  const VersionKey key = require_version(in, optional_member<int>(in.query, "version_number"));
  const std::optional<std::string> text = source_of_version(in.store(), key);
  if (in.request.header("accept").starts_with("text/plain")) {
    return {.content_type = "text/plain; charset=utf-8", .body = in.context.masker().mask(text.value_or(""))};
  }
  return json_response({{"content", text},
                        {"dag_id", key.dag_id},
                        {"version_number", key.number},
                        {"dag_display_name", display_name(in, key.dag_id)}});
}

Json version_key_view(const Exchange& in, const VersionKey& key) { return version_view(in, key.dag_id, key.version); }

Response get_dag_version(Exchange& in) {
  return json_response(version_key_view(in, require_version(in, in.path_integer("version_number"))));
}

Response list_dag_versions(Exchange& in) {
  if (in.path("dag_id") != "~") std::ignore = require_dag(in);
  const auto page = page_of_versions(in.store(), in.scope, filters_of(in).get<VersionFilter>(), paging_of(in));
  return collection(in, "dag_versions", page, version_key_view);
}

/// It is made from the path, so it stays the same for as long as the file is broken.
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
  const auto pattern = optional_member<std::string>(in.query, "filename_pattern");
  return collection(in, "import_errors", page_of_broken_files(in.store(), in.scope, pattern, paging_of(in)),
                    import_error_view);
}

Response get_import_error(Exchange& in) {
  const int id = in.path_integer("import_error_id");
  for (const DagFile& file : page_of_broken_files(in.store(), in.scope, {}, {}).rows) {
    if (import_error_id(file) == id) return json_response(import_error_view(in, file));
  }
  throw HttpError(404, fmt::format("there is no import error {}", id));
}

Response reload_file(Exchange& in) {
  for (const FileLoadTime& file : file_load_times(in.store(), in.scope)) {
    if (digest(file.path) != in.path("file_token")) continue;
    in.workspace().request_reload({file.path});
    return json_response(nullptr, 201);
  }
  throw HttpError(404, "no DAG file has that token");
}

}  // namespace

void add_source_routes(Routes& routes) {
  using namespace field;
  const Fields fault = shape::of({text("file"), integer("line"), text("cause")});
  const Fields error = shape::of({integer("import_error_id"), instant("timestamp"), text("filename"),
                                  text("stack_trace"), object("errors", fault).list()});
  const std::string versions = "/api/v2/dags/{dag_id}/dagVersions";
  add_route(routes, "GET", "/api/v2/dagSources/{dag_id}", "get_dag_source", Role::Viewer,
            "Get the text of a DAG's file", get_source)
      .with_query({integer("version_number")})
      .with_reply(shape::of({text("dag_id"), integer("version_number")}, {text("content")}));
  add_route(routes, "GET", versions, "get_dag_versions", Role::Viewer, "List a DAG's versions; ~ is every DAG",
            list_dag_versions)
      .with_query(paging("id") + Fields{integer("version_number"), text("bundle_name"), text("bundle_version")})
      .with_reply(shape::list("dag_versions", shape::version()));
  add_route(routes, "GET", versions + "/{version_number}", "get_dag_version", Role::Viewer, "Get a version of a DAG",
            get_dag_version)
      .with_reply(shape::version());
  add_route(routes, "GET", "/api/v2/importErrors", "get_import_errors", Role::Viewer,
            "List the files that fail to load", list_import_errors)
      .with_query(paging("id") + Fields{text("filename_pattern")})
      .with_reply(shape::list("import_errors", error));
  add_route(routes, "GET", "/api/v2/importErrors/{import_error_id}", "get_import_error", Role::Viewer,
            "Get one file's errors", get_import_error)
      .with_reply(error);
  add_route(routes, "PUT", "/api/v2/parseDagFile/{file_token}", "reparse_dag_file", Role::User,
            "Have a DAG's file loaded again", reload_file)
      .with_status(201);
}

}  // namespace etesian::api
