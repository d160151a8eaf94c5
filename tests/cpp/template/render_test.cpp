#include <gtest/gtest.h>

#include "template/render.hpp"
#include "template/syntax.hpp"

namespace etesian::templates {
namespace {

constexpr auto declined = std::nullopt;

/// Every Variable and XCom holds `stored`.
struct Rendering : testing::Test, Lookups {
  std::optional<std::string> variable(const std::string& /*key*/) override { return count(stored); }
  std::optional<Connection> connection(const std::string& /*conn_id*/) override { return std::nullopt; }
  std::optional<std::string> xcom(const std::string& /*task*/, const std::string& /*key*/) override {
    return count(stored);
  }

  std::string count(std::string text) {
    ++lookups;
    return text;
  }
  std::optional<std::string> rendered(std::string_view source) { return render(source, context, *this); }

  Context context{.task_id = "load",
                  .run_type = "scheduled",
                  .logical_date = parse_instant("2024-03-09T05:00").value(),
                  .previous_logical_date = parse_instant("2024-03-02T05:00").value()};
  std::string stored;
  int lookups = 0;
};

std::string repeated(std::string_view text, size_t count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

TEST_F(Rendering, LineEndsAndSpace) {
  const std::pair<const char*, const char*> cases[] = {
      {"", ""},
      {"a\r\nb\rc\r\n", "a\nb\nc"},
      {"${HOME} {x} {", "${HOME} {x} {"},
      {"a {# note #} b", "a  b"},
      {"a\n{#- note -#}\n b", "ab"},
      {"a\u3000{{- 1 -}}\u00a0b", "a1b"},
      {"{{ 'a\r\nb' }}\n\n", "a\nb\n"},
      {"{{ {'a': {'b': 1}} }}", "{'a': {'b': 1}}"},
  };
  for (const auto& [source, expected] : cases) EXPECT_EQ(rendered(source), expected) << source;
}

TEST_F(Rendering, RemovedNames) {
  EXPECT_EQ(rendered("{{ execution_date is defined }}"), "False");
  context.removed_names = true;
  EXPECT_EQ(rendered("{{ prev_ds }} {{ next_ds }} {{ tomorrow_ds_nodash }}"), "2024-03-02 None 20240310");
  context.run_type = "manual";
  EXPECT_EQ(rendered("{{ prev_ds }} {{ next_execution_date }}"), "2024-03-09 2024-03-09 05:00:00+00:00");
}

TEST_F(Rendering, LaterParamsOverrideEarlierOnesInPlace) {
  EXPECT_EQ(rendered("{{ params }}"), declined);
  context.params = {R"({"b": 1, "a": 2})", R"({"c": 3, "b": 4.0})"};
  EXPECT_EQ(rendered("{{ params }}"), "{'b': 4.0, 'a': 2, 'c': 3}");
}

TEST_F(Rendering, JsonThatWouldChangeIsDeclined) {
  for (const char* text : {"18446744073709551616", "9223372036854775808", "NaN", "1e999", "\xEF\xBB\xBF[]", "[1,]",
                           R"("\ud800")", R"({"__classname__": "builtins.tuple", "__data__": [1]})"}) {
    stored = text;
    EXPECT_EQ(rendered("{{ ti.xcom_pull('extract') }}"), declined) << text;
  }
  stored = "9223372036854775807";
  EXPECT_EQ(rendered("{{ ti.xcom_pull('extract') }}"), stored);
}

TEST_F(Rendering, BytesThatAreNotUtf8AreDeclined) {
  stored = "caf\xE9";
  EXPECT_EQ(rendered("{{ var.value.name[:2] }}"), declined);
  EXPECT_EQ(rendered("{{ 'caf\xE9' | length }}"), declined);
}

TEST_F(Rendering, ABranchThatIsNotTakenLooksNothingUp) {
  EXPECT_EQ(rendered("{{ var.value.secret if false else 1 or var.value.secret }}"), "1");
  EXPECT_EQ(lookups, 0);
  EXPECT_EQ(rendered("{{ 1 or ds | no_such_filter }}"), declined);
}

TEST_F(Rendering, AClockChangeIsLeftToPendulum) {
  const std::string evening = "{{ logical_date.in_tz('America/New_York').add(days=1)";
  EXPECT_EQ(rendered(evening + ".at(3) }}"), "2024-03-10 03:00:00-04:00");
  EXPECT_EQ(rendered(evening + ".at(2, 30) }}"), declined);
}

TEST_F(Rendering, DepthIsBounded) {
  constexpr size_t deep = 30'000;
  for (const std::string& expression :
       {repeated("(", deep) + "1" + repeated(")", deep), repeated("-", deep) + "1", repeated("not ", deep) + "1",
        "1" + repeated("+1", deep), "ds" + repeated("|d", deep), repeated("1 if 0 else ", deep / 2) + "1"}) {
    EXPECT_EQ(rendered("{{ " + expression + " }}"), declined) << expression.substr(0, 20);
  }
  stored = repeated("[", deep) + repeated("]", deep);
  EXPECT_EQ(rendered("{{ var.json.deep }}"), declined);
}

TEST_F(Rendering, SizeIsBounded) {
  EXPECT_EQ(rendered("{{ ('x' * 1000000) | length }}"), "1000000");
  for (const std::string& source :
       {std::string("{{ 'x' * 9000000000000000000 }}"), std::string("{{ ('x' * 9999).replace('x', 'y' * 999999) }}"),
        std::string("{{ '1'.zfill(99999999999) }}"), repeated("{{ 'x' * 1000000 }}", 5),
        repeated("{{ ('x' * 1000000) is string }}", 100)}) {
    EXPECT_EQ(rendered(source), declined) << source.substr(0, 50);
  }
}

TEST(TemplateSyntax, KeepsNamesKeywordsAndLines) {
  const Template pieces = parse("echo\r\n{{ ti.xcom_pull(\n'a', key=name) }}").value();
  ASSERT_EQ(pieces.size(), 2U);
  const auto& call = std::get<Expression>(pieces[1]);
  ASSERT_EQ(call.form, Form::Call);
  ASSERT_EQ(call.operands.size(), 3U);
  EXPECT_EQ(call.line, 2);
  EXPECT_EQ(call.operands[0].name, "xcom_pull");
  EXPECT_EQ(call.labels, std::vector<std::string>{"key"});
  EXPECT_EQ(call.operands[2].form, Form::Name);
  EXPECT_EQ(call.operands[2].line, 3);
}

TEST(TemplateSyntax, ErrorsGiveTheLine) {
  EXPECT_EQ(parse("a\n{{ ds\n").error(), (Diagnostic{{.line = 2}, "the expression is not closed"}));
  EXPECT_EQ(parse("a\n\n{{ ds ts }}").error(), (Diagnostic{{.line = 3}, "expected '}}', found 'ts'"}));
}

}  // namespace
}  // namespace etesian::templates
