#include "config/secrets.hpp"

#include <gmock/gmock.h>

#include <random>
#include <set>

namespace etesian {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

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

TEST(SecretRules, SecretsAreFoundAtAnyDepthAndInUrls) {
  const struct {
    const char* value;
    Secrets found;
  } cases[] = {
      {R"([[[[[[[[{"token": {"a": ["abcdef"]}}]]]]]]]])", {"abcdef"}},
      {R"({"inner": "{\"password\": \"abcdef\"}"})", {"abcdef"}},
      {R"({"token": 123456})", {"123456"}},
      {R"({"key": {"private_key": "first line\nsecond line\n"}})",
       {"first line\nsecond line", "first line", "second line"}},
      {"postgres://me:p%40ssword@db:5432/sales", {"p%40ssword", "p@ssword"}},
      {"redis://:a/b@cdef@cache/0 and amqp://u:second@h", {"a/b@cdef", "second"}},
      {"https://host/path?page=12345&access_token=abcdef#top", {"abcdef"}},
      {"https://host:8080/users/ann@example.org", {}},
      {"https://[::1]:8080/users/ann@example.org", {}},
      {"postgres://me:{password}@db", {}},
      {R"({"max_tokens": 100000, "token_lifetime": 86400})", {}},
      {"Driver={ODBC Driver 18};Server=db;User Id=me;Pwd=ab cd=ef;", {"ab cd=ef"}},
      {"AccountName=bills;AccountKey=abcdef==;BlobEndpoint=https://host", {"abcdef=="}},
      {"jdbc:spark://host:443/default;UID=token;PWD=abcdef", {"abcdef"}},
      {"host=db password=abcdef sslmode=require", {"abcdef"}},
      {R"({"X-Api-Key": "header", "privateKey": "camel", "records_new": "shown"})", {"header", "camel"}},
      {"Endpoint=sb://bus/;SharedAccessKeyName=shown;SharedAccessKey=abcdef=", {"abcdef="}},
      {"host=db password=${PASSWORD}", {}},
      {"update users set password=hashed where id=1", {}},
  };
  for (const auto& one : cases) EXPECT_EQ(rules_with().in_variable("plain", one.value), one.found) << one.value;
}

TEST(SecretRules, TheConfigurationHasSecretsButNotInEverySensitiveSoundingName) {
  const Settings settings({{"AIRFLOW_HOME", "/nowhere"},
                           {"AIRFLOW_CONFIG", "/dev/null"},
                           {"PATH", "/usr/bin:/bin"},
                           {"AIRFLOW__CORE__FERNET_KEY", "new-key,old-key"},
                           {"AIRFLOW__SMTP__SMTP_PASSWORD_CMD", "echo from-command"},
                           {"AIRFLOW__API__SECRET_KEY_CMD", "false"},
                           {"AIRFLOW__CELERY__BROKER_URL", "redis://:in-url@cache/0"},
                           {"AIRFLOW__SECRETS__BACKEND_KWARGS", R"({"token": "in-json", "mount": "shown"})"},
                           {"AIRFLOW_CONN_DB", "postgres://me:in-connection@db"},
                           {"AIRFLOW_VAR_API_KEY", "in-variable"},
                           {"PGPASSWORD", "in-environment"},
                           {"TOKEN_FILE", "/run/shown"},
                           {"NO_PROXY", "localhost"},
                           {"NEEDS_TOKEN", "false"}});
  const Secrets found = SecretRules(settings).in_configuration(settings);
  EXPECT_EQ(std::set(found.begin(), found.end()),
            (std::set<std::string>{"new-key,old-key", "new-key", "old-key", "from-command", "in-url", "in-json",
                                   "in-connection", "in-variable", "in-environment"}));
}

TEST(Masker, KnowsASecretHoweverItIsEscaped) {
  const struct {
    const char *secret, *printed;
  } cases[] = {
      {R"(a'b"c\d)", R"(a\'b"c\\d)"},   {R"(a'b"c\d)", R"(a\\\'b\\"c\\\\\\\\d)"},
      {"p@ss w/d", "p%40ss%20w%2Fd"},   {"p@ss w/d", "p%40ss+w%2Fd"},
      {"one\ntwo", R"(one\\\\ntwo)"},   {"clé\x01", R"(cl\u00e9\u0001)"},
      {"clé\x01", R"(cl\xc3\xa9\x01)"}, {"clé\x01", R"(cl\u00e9\\x01)"},
      {"clé\u00a0x", R"(clé\xa0x)"},    {"key😀", R"(key\ud83d\ude00)"},
      {R"(ends\)", R"(ends\\\\)"},      {"it's me", R"(it'\''s me)"},
      {"it's me", R"(it'"'"'s me)"},    {"it's me", "it''s me"},
  };
  for (const auto& one : cases) {
    EXPECT_EQ(masker_of({one.secret}).mask(std::string("<") + one.printed + ">"), "<***>") << one.printed;
    EXPECT_THAT(masker_of({"absent", one.secret}).found_in(one.printed), ElementsAre(one.secret));
  }
  EXPECT_EQ(masker_of({R"(pass\word)"}).mask("password"), "password");
}

TEST(Masker, ManySecretsAreMaskedAsAFewAre) {
  Secrets secrets{"token", "token-1-longer"};
  for (int number = 0; number < 5000; ++number) secrets.push_back("token-" + std::to_string(number));
  Masker masker = masker_of(secrets);
  masker.add({"added later"});
  EXPECT_EQ(masker.mask("token-4999, token-1-long, token-x, toke, added later"), "***, ***-long, ***-x, toke, ***");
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

TEST(Masker, HowTheStreamIsCutMakesNoDifference) {
  std::mt19937 random(1);
  size_t kinds = 2;
  const auto letters = [&](size_t most) {
    std::string text(1 + random() % most, ' ');
    for (char& letter : text) letter = "ab\\'"[random() % kinds];
    return text;
  };
  for (int round = 0; round < 2000; ++round) {
    kinds = round % 2 == 0 ? 2 : 4;
    Secrets secrets{letters(6), letters(6)};
    for (int more = 0; round % 3 == 0 && more < 30; ++more) secrets.push_back(letters(6) + "abab");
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
