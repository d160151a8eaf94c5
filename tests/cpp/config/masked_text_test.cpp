#include "config/masked_text.hpp"

#include <gtest/gtest.h>

namespace etesian {
namespace {

MaskedText view_of(const std::string& stored) {
  Masker masker;
  masker.add({"hunter2", "swordfish", "two\nlines"});
  return {stored, masker, SecretRules(Settings({{"AIRFLOW_HOME", "/nowhere"}, {"AIRFLOW_CONFIG", "/dev/null"}}))};
}

TEST(MaskedText, JsonKeepsItsLayout) {
  EXPECT_EQ(
      view_of(R"( {"a":1.10,  "token": {"x": [1]}, "b": ["\u00e9", "is \u0068unter2"], "secret": null} )").shown(),
      R"( {"a":1.10,  "token": "***", "b": ["\u00e9", "is ***"], "secret": null} )");
}

TEST(MaskedText, AnEditKeepsEachSecretOrIsRefused) {
  const char* const hosts = R"([{"h": "a", "token": "1"}, {"h": "b", "token": "2"}])";
  const struct {
    const char *story, *stored, *edited;
    std::optional<std::string> restored;
  } cases[] = {
      {"the rest keeps its text", R"({"n":1e3, "token":"\u0061", "m":1})", R"({"n":1e3, "token":"***", "m":2.50})",
       R"({"n":1e3, "token":"\u0061", "m":2.50})"},
      {"a secret is replaced", R"({"token": "a"})", R"({"token": "b"})", R"({"token": "b"})"},
      {"a key above it is renamed", R"({"a": {"token": 1}})", R"({"b": {"token": "***"}})", R"({"b": {"token": 1}})"},
      {"its own key is renamed", R"({"token": "a"})", R"({"shown": "***"})", std::nullopt},
      {"it is copied", R"({"token": "a"})", R"({"token": "***", "other": "***"})", std::nullopt},
      {"a list's first item goes", hosts, R"([{"h": "b", "token": "***"}])", R"([{"h": "b", "token": "2"}])"},
      {"one item is edited", hosts, R"([{"h": "a", "token": "***"}, {"h": "c", "token": "***"}])",
       R"([{"h": "a", "token": "1"}, {"h": "c", "token": "2"}])"},
      {"one goes and the other is edited", hosts, R"([{"h": "c", "token": "***"}])", std::nullopt},
      {"one of two that look alike goes", R"(["hunter2", "swordfish"])", R"(["***"])", std::nullopt},
      {"a key is the secret", R"({"hunter2": 1})", R"({"***": 2})", R"({"hunter2": 2})"},
      {"it is no longer JSON", R"({"token": "a"})", R"({"token": "***")", std::nullopt},
      {"its string is changed", R"({"u": "x://u:hunter2@a"})", R"({"u": "x://u:***@b"})", std::nullopt},
      {"another line is changed", "a: hunter2\r\nb", "new\na: ***\r\nc", "new\na: hunter2\r\nc"},
      {"its line is changed", "a: hunter2", "b: ***", std::nullopt},
      {"it has two lines", "a\ntwo\nlines", "b\n***", std::nullopt},
      {"it has two lines, and is untouched", "a\ntwo\nlines", "a\n***", "a\ntwo\nlines"},
      {"stars are only stars", "calm", "*** Warning ***", "*** Warning ***"},
      {"a view of something else is pasted", "", R"({"token": "***"})", std::nullopt},
  };
  for (const auto& one : cases) EXPECT_EQ(view_of(one.stored).restore(one.edited), one.restored) << one.story;
}

TEST(MaskedText, APasswordIsKeptOnlyIfItsMaskIsUntouched) {
  EXPECT_EQ(MaskedText::wholly("abc").restore("***"), "abc");
  EXPECT_EQ(MaskedText::wholly("abc").restore("***d"), std::nullopt);
  EXPECT_EQ(MaskedText::wholly("").restore("***"), std::nullopt);
}

}  // namespace
}  // namespace etesian
