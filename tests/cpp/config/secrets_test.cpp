#include "config/secrets.hpp"

#include <gmock/gmock.h>

#include <random>

namespace etesian {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;

SecretRules rules_with(Environment environment = {}) {
  environment.insert({{"AIRFLOW_HOME", "/nowhere"}, {"AIRFLOW_CONFIG", "/dev/null"}});
  return SecretRules(Settings(environment));
}

Masker masker_of(const Secrets& secrets) {
  Masker masker;
  masker.add(secrets);
  return masker;
}

TEST(SecretRules, NamesDecide) {
  const SecretRules rules = rules_with();
  EXPECT_THAT(rules.in_variable("Slack_TOKEN", "abcdef\n"), ElementsAre("abcdef"));
  EXPECT_THAT(rules.in_variable("bucket", "abcdef"), IsEmpty());
  EXPECT_THAT(rules.in_variable("db", R"({"user": "reader", "auth": [{"password": "abcdef"}]})"),
              ElementsAre("abcdef"));
  EXPECT_THAT(rules.in_value(Json::array({"abcdef", 7}), std::nullopt), ElementsAre("abcdef"));
}

TEST(SecretRules, ShortAndStockValuesAreLeftAlone) {
  for (const char* value : {"", "     ", "abcd", "秘密の", "Airflow"}) {
    EXPECT_THAT(rules_with().in_variable("secret", value), IsEmpty()) << value;
  }
  const SecretRules strict = rules_with({{"AIRFLOW__LOGGING__MIN_LENGTH_MASKED_SECRET", "0"}});
  EXPECT_THAT(strict.in_variable("secret", "a"), ElementsAre("a"));
  EXPECT_THAT(strict.in_variable("secret", ""), IsEmpty());
}

TEST(SecretRules, SettingsChangeTheNames) {
  EXPECT_THAT(rules_with({{"AIRFLOW__CORE__SENSITIVE_VAR_CONN_NAMES", "pin, Iban,"}}).in_variable("our_iban", "DE123"),
              ElementsAre("DE123"));
  const SecretRules off = rules_with({{"AIRFLOW__CORE__HIDE_SENSITIVE_VAR_CONN_FIELDS", "False"}});
  EXPECT_THAT(off.in_variable("secret", "abcdef"), IsEmpty());
  EXPECT_THAT(off.in_connection({.password = "abcdef"}), ElementsAre("abcdef"));
}

TEST(SecretRules, AConnectionsSecretsAreFoundInEachSpelling) {
  EXPECT_THAT(rules_with().in_connection({.password = "p@ss/\"d", .extra = R"({"token": 123456})"}),
              IsSupersetOf({"p@ss/\"d", "p%40ss%2F%22d", "p@ss/\\\"d", "123456"}));
}

TEST(Masker, HidesEveryPartOfEverySecret) {
  EXPECT_EQ(masker_of({""}).mask("text"), "text");
  EXPECT_EQ(masker_of({"abc"}).mask("abc abcabc ab"), "*** ****** ab");
  EXPECT_EQ(masker_of({"abc", "abcdef"}).mask("abcdef abcde"), "*** ***de");
  EXPECT_EQ(masker_of({"abcd", "cdef"}).mask("<abcdef>"), "<***>");
}

TEST(Masker, HoldsBackOnlyWhatMayBeASecret) {
  Masker masker = masker_of({"hunter2"});
  EXPECT_EQ(masker.feed("a line\n"), "a line\n");
  EXPECT_EQ(masker.feed("is hun"), "is ");
  EXPECT_EQ(masker.feed("ter2"), "***");
  EXPECT_EQ(masker.feed(" hunt"), " ");
  EXPECT_EQ(masker.finish(), "hunt");
}

TEST(Masker, FindsItsSecretsInJsonHoweverTheyAreSpelt) {
  Masker masker;
  masker.add({"absent", "p@ss/word", "say \"hi\""});
  EXPECT_EQ(masker.found_in(R"({"uri": "x://u:p%40ss%2Fword@h", "a": "say \"hi\""})"),
            (Secrets{"p@ss/word", "say \"hi\""}));
}

TEST(RecentSecrets, KeepsThoseMetLast) {
  const struct {
    const char* story;
    Secrets added, dropped, kept;
  } steps[] = {
      {"a repeat takes no room", {"a", "b", "a"}, {}, {"a", "b"}},
      {"it fills", {"c"}, {}, {"a", "b", "c"}},
      {"one that is met again is new again", {"a"}, {}, {"b", "c", "a"}},
      {"the oldest makes room", {"d"}, {"b"}, {"c", "a", "d"}},
      {"none of one batch is lost", {"a", "e", "f", "g"}, {"c", "d"}, {"a", "e", "f", "g"}},
      {"it shrinks back", {"h"}, {"a", "e"}, {"f", "g", "h"}},
  };
  RecentSecrets recent(3);
  for (const auto& step : steps) {
    EXPECT_EQ(recent.add(step.added), step.dropped) << step.story;
    EXPECT_EQ(recent.all(), step.kept) << step.story;
  }
}

TEST(Masker, ShowsWhatItHasForgotten) {
  Masker masker = masker_of({"old", "new"});
  masker.forget({"old"});
  EXPECT_EQ(masker.mask("old new"), "old ***");
}

TEST(Masker, HowTheStreamIsCutMakesNoDifference) {
  std::mt19937 random(1);
  const auto letters = [&](size_t most) {
    std::string text(1 + random() % most, ' ');
    for (char& letter : text) letter = static_cast<char>('a' + random() % 2);
    return text;
  };
  for (int round = 0; round < 2000; ++round) {
    const Secrets secrets{letters(6), letters(6)};
    Masker masker = masker_of(secrets);
    std::string whole;
    std::string streamed;
    for (int i = 0; i < 10; ++i) {
      const std::string piece = letters(5);
      whole += piece;
      streamed += masker.feed(piece);
    }
    streamed += masker.finish();
    ASSERT_EQ(streamed, masker.mask(whole)) << "round " << round;
    for (const std::string& secret : secrets) ASSERT_EQ(streamed.find(secret), std::string::npos) << "round " << round;
  }
}

}  // namespace
}  // namespace etesian
