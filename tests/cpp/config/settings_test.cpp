#include "config/settings.hpp"

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "config/known_settings.hpp"
#include "config/log_names.hpp"

namespace etesian {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class SettingsTest : public ::testing::Test {
 protected:
  SettingsTest() { std::filesystem::create_directory(home); }
  ~SettingsTest() override { std::filesystem::remove_all(home); }

  Settings read(std::string_view file, Environment environment = {}) {
    write_file(home / "airflow.cfg", file);
    environment.insert({{"AIRFLOW_HOME", home}, {"HOME", "/home/ada"}, {"PATH", "/usr/bin:/bin"}});
    return Settings(environment);
  }

  std::string complaint(std::string_view file, Environment environment = {}) {
    try {
      const Settings settings = read(file, std::move(environment));
      settings.require_support(Use::Server);
      (void)settings.find("team", "key");
    } catch (const Failure& failure) {
      return to_string(failure.diagnostic());
    }
    return "accepted";
  }

  const Path home = Path(::testing::TempDir()) / ("settings-" + random_id());
};

TEST_F(SettingsTest, DefaultsNeedNoFile) {
  const Settings settings({{"HOME", home}});
  EXPECT_EQ(settings.path("core", "dags_folder"), home / "airflow/dags");
  EXPECT_EQ(settings.database_file(), home / "airflow/etesian.db");
  EXPECT_EQ(settings.integer("core", "parallelism"), 32);
  EXPECT_EQ(settings.seconds("core", "dagbag_import_timeout"), std::chrono::seconds(30));
  EXPECT_TRUE(settings.flag("core", "dags_are_paused_at_creation"));
  EXPECT_FALSE(settings.is_set("core", "parallelism"));
  EXPECT_EQ(settings.find("scheduler", "catchup_by_default"), std::nullopt);
  EXPECT_FALSE(std::filesystem::exists(settings.home()));
}

TEST_F(SettingsTest, ReadsWhatConfigparserReads) {
  const struct {
    const char* story;
    std::string file;
    std::string value;
  } cases[] = {
      {"a colon separates too", "[team]\nkey: a=b", "a=b"},
      {"keys have no case", "[team]\nKEY = v", "v"},
      {"no comment starts inside a line", "[team]\nkey = a ; b # c", "a ; b # c"},
      {"indented lines continue", "[team]\nkey = [\n  1,\n\n  # why\n  2]\n\nnext = 1", "[\n1,\n\n2]"},
      {"a value may start below", "[team]\nkey =\n  a", "\na"},
      {"equal indents don't continue", "[team]\n  key = a\n  other = b", "a"},
      {"a BOM and CRLF", "\xEF\xBB\xBF[team]\r\nkey = 売上\r\n", "売上"},
      {"a wide space", "[team]\nkey\u3000=\u3000v", "v"},
      {"a doubled percent", "[team]\nkey = 100%%", "100%"},
      {"a reference", "[team]\nbase = %%/srv\nkey = %(BASE)s/x", "%/srv/x"},
      {"the DEFAULT section", "[team]\n[DEFAULT]\nkey = shared", "shared"},
      {"variables", "[team]\nkey = $HOME/${HOME}/$UNSET/$", "/home/ada//home/ada/$UNSET/$"},
      {"a leading tilde", "[team]\nkey = ~/a/~", "/home/ada/a/~"},
      {"a long line", "[team]\nkey = " + std::string(5000, 'x'), std::string(5000, 'x')},
      {"a bad percent that nothing reads", "[team]\nother = 5%\nkey = v", "v"},
  };
  for (const auto& c : cases) EXPECT_EQ(read(c.file).find("team", "key"), c.value) << c.story;
}

TEST_F(SettingsTest, AFaultNamesItsLine) {
  const std::pair<std::string, const char*> cases[] = {
      {"key = 1", "airflow.cfg:1: error: this line comes before any section"},
      {"[a]\nwords", "airflow.cfg:2: error: this line is neither"},
      {"[a]\nk = 1\nK = 2", "airflow.cfg:3: error: 'k' is already set on line 2"},
      {"[a]\n[a]", "airflow.cfg:2: error: section [a] appears twice"},
      {"[team]\nkey = 5%", "airflow.cfg:2: error: cannot read [team] key: it has a lone %\n  fix: write %%"},
      {"[team]\nkey = %(key)s", "references go over 10 levels deep"},
      {"[team]\nkey = %(big)s%(big)s\nbig = " + std::string(2 << 20, 'x'), "longer than 1 MiB"},
      {"[team]\nkey = %(gone)s", "%(gone)s, which its section doesn't set"},
      {"[core]\n\nparallelism = many", "airflow.cfg:3: error: [core] parallelism is 'many', but must be a whole"},
      {"[core]\nparallelism = 4 # few", "put the comment on a line of its own"},
      {"[core]\ndags_folder = /d\n  parallelism = 4", "unindent it"},
      {"[core]\ndag_concurrency = x", "[core] dag_concurrency is 'x'"},
      {"[core]\ndefault_timezone = Mars/Olympus", "a tz database name"},
      {"[etesian]\ncallback_timeout = -1", "a number of seconds"},
      {"[etesian]\ndialect = 4", "one of auto, 2, 3"},
      {"[etesian]\ndialekt = 2", "did you mean 'dialect'?"},
      {std::string("\xFF\xFE[\0a\0]\0", 8), "save it as UTF-8"},
  };
  for (const auto& [file, message] : cases) EXPECT_THAT(complaint(file), HasSubstr(message));
  EXPECT_THAT(complaint("[team]\nkey = $LOOP", {{"LOOP", "x$LOOP$LOOP"}}), HasSubstr("refers to itself"));
}

TEST_F(SettingsTest, TheEnvironmentOutranksTheFile) {
  const Settings settings = read("[core]\nparallelism = 4\n[team]\na = 1",
                                 {{"AIRFLOW__CORE__PARALLELISM", "8"}, {"AIRFLOW__TEAM__B", "50% of ~"}});
  EXPECT_EQ(settings.integer("core", "parallelism"), 8);
  EXPECT_EQ(settings.source("core", "parallelism"), "env var");
  EXPECT_EQ(settings.section("team"), (std::map<std::string, std::string>{{"a", "1"}, {"b", "50% of ~"}}));
  EXPECT_EQ(settings.section("nobody"), std::nullopt);
}

TEST_F(SettingsTest, AirflowConfigNamesTheFile) {
  write_file(home / "other.cfg", "[core]\nparallelism = 7");
  const Settings settings = read("[core]\nparallelism = 4", {{"AIRFLOW_CONFIG", "$AIRFLOW_HOME/other.cfg"}});
  EXPECT_EQ(settings.integer("core", "parallelism"), 7);
}

TEST_F(SettingsTest, EarlierNamesWorkBothWays) {
  const Settings old = read("[core]\ndag_concurrency = 3\n[scheduler]\nmax_threads = 5");
  EXPECT_EQ(old.integer("core", "max_active_tasks_per_dag"), 3);
  EXPECT_EQ(old.integer("dag_processor", "parsing_processes"), 5);
  EXPECT_EQ(read("[core]\ndag_concurrency = 3\nmax_active_tasks_per_dag = 4").find("core", "dag_concurrency"), "4");
  EXPECT_EQ(read("").find("webserver", "web_server_port"), "8080");
  EXPECT_EQ(read("[api]\nport = 1", {{"AIRFLOW__WEBSERVER__WEB_SERVER_PORT", "2"}}).integer("api", "port"), 2);
}

TEST_F(SettingsTest, OnlyCredentialsComeFromCommands) {
  const Settings settings = read("[smtp]\nsmtp_password_cmd = echo 'a  b' \"c\\\"\" $HOME\nsmtp_host_cmd = echo x");
  EXPECT_EQ(settings.find("smtp", "smtp_password"), "a  b c\" $HOME");
  EXPECT_EQ(settings.find("smtp", "smtp_host"), std::nullopt);
  EXPECT_THAT(complaint("", {{"AIRFLOW__DATABASE__SQL_ALCHEMY_CONN_CMD", "false"}}), HasSubstr("false exited with 1"));
  EXPECT_THAT(complaint("[database]\nsql_alchemy_conn_secret = db"), HasSubstr("cannot come from a secrets backend"));
}

TEST_F(SettingsTest, WhatWouldChangeResultsIsRefusedAllAtOnce) {
  EXPECT_THAT(complaint("[core]\nexecutor = KubernetesExecutor\nsql_alchemy_conn = mysql://u:hunter2@db/a\n"
                        "security = kerberos",
                        {{"AIRFLOW__LINEAGE__BACKEND", "my.Lineage"}}),
              AllOf(HasSubstr(":2: error: [core] executor is 'KubernetesExecutor'"), HasSubstr("a mysql database"),
                    HasSubstr("Kerberos"), HasSubstr("AIRFLOW__LINEAGE__BACKEND"), Not(HasSubstr("hunter2"))));
  EXPECT_THAT(complaint("[dag_processor]\ndag_bundle_config_list = [{\"classpath\": \"Git\"}]"), HasSubstr("bundles"));
  EXPECT_EQ(complaint("[core]\nexecutor = KubernetesExecutor", {{"AIRFLOW__CORE__EXECUTOR", "LocalExecutor"}}),
            "accepted");
}

TEST_F(SettingsTest, ABadNumberFailsWhoeverReadsIt) {
  const Settings settings = read("[core]\nparallelism = 0");
  settings.require_support(Use::DagsFolder);
  EXPECT_THROW((void)settings.integer("core", "parallelism"), Failure);
}

TEST_F(SettingsTest, TheTableHasEachNameOnce) {
  std::set<std::pair<std::string_view, std::string>> names;
  const auto add = [&](std::string_view section, std::string_view key) {
    EXPECT_TRUE(names.emplace(section, key).second || key == "load_examples") << section << ' ' << key;
  };
  for (const KnownSetting& setting : known_settings()) add(setting.section, setting.key);
  for (const InertSettings& group : inert_settings()) {
    for (const std::string& key : split(group.keys, ' ')) add(group.section, key);
  }
  for (const Renaming& renaming : renamed_settings()) add(renaming.earlier.section, renaming.earlier.key);
  for (const auto& [later, earlier] : renamed_settings()) {
    EXPECT_TRUE(names.contains({later.section, std::string(later.key)})) << later.key;
  }
}

TEST(LogNames, ATemplateGivesEachTryAFileUnderTheFolder) {
  const std::string pattern =
      "{{ti.dag_id}}/{{ ti.run_id }}/{{ ti.task_id }}{% if ti.map_index >= 0 %}-{{ ti.map_index }}{% endif %}"
      ".{{ try_number|default(ti.try_number) }}";
  EXPECT_TRUE(names_each_log(pattern));
  EXPECT_EQ(log_name(pattern, {"d", "r", "t", -1, 2}), "d/r/t.2");
  EXPECT_EQ(log_name(pattern, {"d", "r", "t", 0, 1}), "d/r/t-0.1");
  EXPECT_EQ(log_name(pattern, {"..", "../r", "t"}), digest("..") + "/" + digest("../r") + "/t.1");
  for (const std::string& bad : {"/" + pattern, "../" + pattern, pattern + "{{ ts }}", pattern + "{", pattern + "{{",
                                 std::string("{{ ti.dag_id }}/{{ ti.task_id }}/{{ try_number }}.log")}) {
    EXPECT_FALSE(names_each_log(bad)) << bad;
  }
}

TEST_F(SettingsTest, TheValuesOfAGeneratedFileAreAccepted) {
  EXPECT_EQ(complaint(R"([core]
executor = SequentialExecutor
xcom_backend = airflow.models.xcom.BaseXCom
default_task_execution_timeout =
[scheduler]
allowed_run_id_pattern = ^[A-Za-z0-9_.~:+-]+$
[dag_processor]
dag_bundle_config_list = [
    {"name": "dags-folder", "classpath": "airflow.dag_processing.bundles.local.LocalDagBundle", "kwargs": {}}
  ]
)"),
            "accepted");
}

TEST_F(SettingsTest, TheDatabaseIsNeverAirflowsOwn) {
  const auto file_for = [&](const std::string& url) {
    return read("[database]\nsql_alchemy_conn = " + url).database_file();
  };
  EXPECT_EQ(file_for("sqlite:////data/airflow.db?timeout=5"), "/data/etesian.db");
  EXPECT_EQ(file_for("sqlite:////data/staging.db"), "/data/staging.etesian.db");
  EXPECT_EQ(file_for(""), home / "etesian.db");
}

TEST_F(SettingsTest, ZonesHaveNames) {
  EXPECT_EQ(read("[core]\ndefault_timezone = Asia/Tokyo").default_time_zone().name(), "Asia/Tokyo");
  EXPECT_EQ(read("[core]\ndefault_timezone = system", {{"TZ", ":Asia/Seoul"}}).default_time_zone().name(),
            "Asia/Seoul");
}

}  // namespace
}  // namespace etesian
