#include "config/user_json.hpp"
#include "server/paging.hpp"
#include "server/shapes.hpp"
#include "server/views.hpp"
#include "server/write_back.hpp"
#include "store/xcoms.hpp"

namespace etesian::api {
namespace {

template <class Entry>
Json xcom_view(const Exchange& in, const Entry& xcom) {
  const Run run = in.store().run({xcom.dag_id, xcom.run_id}).value_or(Run{});
  return {{"key", xcom.key},
          {"timestamp", xcom.pushed_at},
          {"dag_id", xcom.dag_id},
          {"run_id", xcom.run_id},
          {"task_id", xcom.task_id},
          {"map_index", xcom.map_index},
          {"logical_date", run.logical_date},
          {"run_after", run.run_after},
          {"dag_display_name", display_name(in, xcom.dag_id)},
          {"task_display_name", xcom.task_id}};
}

Response xcom_response(const Exchange& in, XCom xcom, int status = 200) {
  Json view = xcom_view(in, xcom);
  std::string& text = xcom.value;
  constexpr size_t large = 1 << 20;
  if (member_or(in.query, "stringify", false)) {
    view["value"] = python_str(parse_user_json(text).value());
  } else if (text.size() > large && text.find("NaN") == std::string::npos &&
             text.find("Infinity") == std::string::npos && in.context.masker().mask(text) == text) {
    // Nothing in it needs changing, so it is passed on unparsed.
    view["value"] = Json::binary({text.begin(), text.end()});
  } else {
    view["value"] = user_value(text);
  }
  return json_response(std::move(view), status);
}

std::optional<XCom> find_xcom(const Exchange& in, const std::string& key, int map_index) {
  std::vector<XCom> found =
      in.store().find_xcoms({in.path("dag_id"), require_run(in).run_id, in.path("task_id"), map_index, key});
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

XCom require_xcom(const Exchange& in, int map_index) {
  if (std::optional<XCom> xcom = find_xcom(in, in.path("xcom_key"), map_index)) return std::move(*xcom);
  throw HttpError(404, fmt::format("task '{}' has no XCom '{}'", in.path("task_id"), in.path("xcom_key")));
}

/// A task that pulled an object with a `__classname__` would import the class that it names.
void refuse_class_names(const Json& value) {
  if (value.contains("__classname__")) throw invalid({"body", "value"}, "It must be plain JSON, with no __classname__");
  if (!value.is_structured()) return;
  for (const Json& member : value) refuse_class_names(member);
}

Response save_xcom(const Exchange& in, XCom xcom, Transaction& transaction, int status) {
  refuse_class_names(in.body.at("value"));
  xcom.value = unmasked_json(in, "value", in.body.at("value"), xcom.value);
  xcom.pushed_at = clock_now();
  edit_xcom(in.store(), xcom);
  transaction.commit();
  return xcom_response(in, std::move(xcom), status);
}

Response list_xcoms(Exchange& in) {
  const Page<XComEntry> page = page_of_xcoms(in.store(), in.scope, filters_of(in).get<XComFilter>(), paging_of(in));
  return collection(in, "xcom_entries", page, xcom_view<XComEntry>);
}

Response get_xcom(Exchange& in) { return xcom_response(in, require_xcom(in, in.query.at("map_index"))); }

Response create_xcom(Exchange& in) {
  const XCom xcom{in.path("dag_id"), in.path("dag_run_id"), in.path("task_id"), in.body.at("map_index"),
                  in.body.at("key")};
  Transaction transaction(in.store());
  if (find_xcom(in, xcom.key, xcom.map_index))
    throw HttpError(409, fmt::format("task '{}' already has the XCom '{}'", xcom.task_id, xcom.key));
  if (!in.store().task({xcom.dag_id, xcom.run_id}, xcom.task_id)) {
    throw HttpError(404, fmt::format("run '{}' has no task '{}'", xcom.run_id, xcom.task_id));
  }
  return save_xcom(in, xcom, transaction, 201);
}

Response update_xcom(Exchange& in) {
  Transaction transaction(in.store());
  return save_xcom(in, require_xcom(in, in.body.at("map_index")), transaction, 200);
}

}  // namespace

void add_xcom_routes(Routes& routes) {
  using namespace field;
  const Field index = integer("map_index").otherwise(-1), value = any("value").required();
  const Fields entry = shape::of(
      {text("key"), instant("timestamp"), text("dag_id"), text("run_id"), text("task_id"), integer("map_index")});
  const Fields xcom = entry + Fields{value};
  const Fields filters =
      range("logical_date") + range("run_after") +
      Fields{text("xcom_key"),       integer("map_index"),    integer("map_index_filter"),     text("xcom_key_pattern"),
             text("run_id_pattern"), text("task_id_pattern"), text("dag_display_name_pattern")};
  const std::string all = "/api/v2/dags/{dag_id}/dagRuns/{dag_run_id}/taskInstances/{task_id}/xcomEntries",
                    one = all + "/{xcom_key*}";
  add_route(routes, "GET", all, "get_xcom_entries", Role::Viewer,
            "List XComs without their values; ~ is every DAG, run or task", list_xcoms)
      .with_query(paging() + filters)
      .with_reply(shape::list("xcom_entries", entry));
  add_route(routes, "POST", all, "create_xcom_entry", Role::User, "Add an XCom", create_xcom)
      .with_body({text("key").required().at_least(1).at_most(512), value, index})
      .with_status(201)
      .with_reply(xcom);
  add_route(routes, "GET", one, "get_xcom_entry", Role::Viewer,
            "Get an XCom as it is stored; no class is ever loaded to deserialize it", get_xcom)
      .with_query({index, flag("deserialize").otherwise(false), flag("stringify").otherwise(false)})
      .with_reply(xcom);
  add_route(routes, "PATCH", one, "update_xcom_entry", Role::User, "Replace an XCom's value", update_xcom)
      .with_body({value, index})
      .with_reply(xcom);
}

}  // namespace etesian::api
