#include "config/connection.hpp"

#include <gmock/gmock.h>

#include "config/user_json.hpp"

namespace etesian {
namespace {

/// The fields that are set, as one line.
std::string fields_of(std::string_view text) {
  std::string line;
  const Json fields = parse_connection("c", text).value();
  for (const auto& [name, value] : fields.items()) {
    if (name != "conn_id" && !value.is_null()) {
      line += name + "=" + (value.is_string() ? value.get<std::string>() : value.dump()) + ";";
    }
  }
  return line;
}

TEST(Connection, BothFormsSplitIntoFields) {
  const std::pair<const char*, const char*> cases[] = {
      {"postgresql://me:p%40ss%2F@DB.example:5433/sales?sslmode=require",
       R"(conn_type=postgres;host=db.example;login=me;password=p@ss/;schema=sales;port=5433;extra={"sslmode": "require"};)"},
      {"google-cloud-platform://", "conn_type=google_cloud_platform;host=;schema=;"},
      {"http://https://u:@h/a/b", "conn_type=http;host=https://h;login=u;schema=a/b;"},
      {"sqlite://%2FData%2Fa.db", "conn_type=sqlite;host=/Data/a.db;schema=;"},
      {"redis://:a@b@[::1]:6379/0", "conn_type=redis;host=::1;login=;password=a@b;schema=0;port=6379;"},
      {"x://?n=30&s=a+b&e=", R"(conn_type=x;host=;schema=;extra={"n": 30, "s": "a b", "e": ""};)"},
      {"x://?__extra__=%7B%22a%22%3A1%7D", R"(conn_type=x;host=;schema=;extra={"a":1};)"},
      {R"( {"conn_type": "a-b", "port": "21", "extra": {"z": 123456789012345678901, "a": NaN}})",
       R"(conn_type=a_b;port=21;extra={"z": 123456789012345678901, "a": NaN};)"},
  };
  for (const auto& [text, fields] : cases) EXPECT_EQ(fields_of(text), fields);
}

TEST(Connection, AFaultNeverQuotesThePassword) {
  const std::pair<const char*, const char*> cases[] = {
      {"hunter2", "neither a URI nor a JSON object"},
      {"db://u:hunter2#x@h", "write # in a password as %23"},
      {"db://u:hunter2/x@h", "%2F"},
      {"db://u:hunter2@h:70000", "from 0 to 65535"},
      {"db://u:hunter2@h?next=http://x", "%3A%2F%2F"},
      {R"({"password": "hunter2)", "not valid JSON"},
      {R"({"pasword": "hunter2"})", "did you mean 'password'?"},
      {R"({"extra": "hunter2"})", "has an extra that is not valid JSON"},
  };
  for (const auto& [text, message] : cases) {
    const std::string said = to_string(parse_connection("c", text).error());
    EXPECT_THAT(said, ::testing::HasSubstr(message));
    EXPECT_THAT(said, ::testing::Not(::testing::HasSubstr("hunter2")));
  }
}

TEST(Connection, AUriSurvivesTheRoundTrip) {
  for (const char* uri : {"postgres://me:p%40ss%2F@db:5433/sales?sslmode=require&app=a+b", "http://https://h",
                          "x://@:21", "google-cloud-platform://", "x://h/?__extra__=%7B%22n%22%3A+%2230%22%7D"}) {
    EXPECT_EQ(to_uri(parse_connection("c", uri).value()), uri);
  }
}

TEST(UserJson, KeepsWhatPythonKeeps) {
  const std::string text = R"({"z": [1.5, -Infinity, NaN], "a": -99999999999999999999, "NaN": "\u58f2\"", "e": {}})";
  EXPECT_EQ(to_python_text(parse_user_json(text).value()), text);
  EXPECT_EQ(to_python_text(parse_user_json("[1,{\"a\":2}]").value(), 2), "[\n  1,\n  {\n    \"a\": 2\n  }\n]");
}

TEST(UserJson, AKeyGivenTwiceHasItsFirstPlaceAndItsLastValue) {
  EXPECT_EQ(to_python_text(parse_user_json(R"({"b": 1, "a": {}, "b": [NaN]})").value()), R"({"b": [NaN], "a": {}})");
}

TEST(UserJson, AFaultHasItsLine) {
  EXPECT_EQ(parse_user_json("{\n\"a\": 1,\n}").error().where.line, 3);
  EXPECT_THAT(parse_user_json(std::string(100'000, '[')).error().cause, ::testing::HasSubstr("nested"));
  EXPECT_FALSE(parse_user_json(""));
  EXPECT_FALSE(parse_user_json("\"a\\"));
}

}  // namespace
}  // namespace etesian
