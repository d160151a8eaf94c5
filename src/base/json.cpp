#include "base/json.hpp"

namespace etesian {

std::string to_text(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

void to_json(Json& json, const Diagnostic& diagnostic) {
  json = {{"file", diagnostic.where.file},
          {"line", diagnostic.where.line},
          {"cause", diagnostic.cause},
          {"fix", diagnostic.fix},
          {"detail", diagnostic.detail}};
  if (!diagnostic.code.empty()) json["code"] = diagnostic.code;
}

void from_json(const Json& json, Diagnostic& diagnostic) {
  diagnostic = {.where = {member_or<std::string>(json, "file"), member_or<int>(json, "line")},
                .cause = json.at("cause"),
                .fix = member_or<std::string>(json, "fix"),
                .detail = member_or<std::string>(json, "detail"),
                .code = member_or<std::string>(json, "code")};
}

}  // namespace etesian

void nlohmann::adl_serializer<etesian::Instant>::to_json(etesian::Json& json, etesian::Instant value) {
  json = etesian::to_iso(value);
}

void nlohmann::adl_serializer<etesian::Instant>::from_json(const etesian::Json& json, etesian::Instant& value) {
  value = etesian::parse_instant(json.get_ref<const std::string&>()).value();
}

void nlohmann::adl_serializer<etesian::Duration>::to_json(etesian::Json& json, etesian::Duration value) {
  json = etesian::to_seconds(value);
}

void nlohmann::adl_serializer<etesian::Duration>::from_json(const etesian::Json& json, etesian::Duration& value) {
  value = etesian::from_seconds(json.get<double>());
}

template class nlohmann::basic_json<nlohmann::ordered_map>;
template class nlohmann::detail::serializer<etesian::Json>;
template class nlohmann::detail::parser<etesian::Json, etesian::JsonInput<const char*>>;
template class nlohmann::detail::parser<etesian::Json, etesian::JsonInput<std::string::iterator>>;
template class nlohmann::detail::parser<etesian::Json, etesian::JsonInput<std::string::const_iterator>>;
