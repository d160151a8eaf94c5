#include "loader/discovery.hpp"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include "base/text.hpp"

namespace etesian {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class DagDiscovery : public testing::Test {
 protected:
  ~DagDiscovery() override { remove_all(home_); }

  void write(const std::string& name, std::string_view content = "from airflow import DAG") {
    create_directories((dags_ / name).parent_path());
    write_file(dags_ / name, content);
  }

  [[nodiscard]] Settings settings() const { return Settings(environment_); }

  /// The names that are found, with spaces between them.
  std::string found(bool safe_mode = true) {
    last_ = discover_dag_files(dags_, settings(), safe_mode);
    std::string names;
    for (const Path& file : last_.files) names += (names.empty() ? "" : " ") + file.lexically_relative(dags_).string();
    return names;
  }

  /// Which of `files` the patterns leave.
  std::string kept(std::string_view patterns, std::string_view files) {
    remove_all(dags_);
    write(".airflowignore", patterns);
    for (const std::string& name : split(files, ' ')) write(name);
    return found();
  }

  Path home_ = std::filesystem::temp_directory_path() / ("etesian-discovery-" + random_id());
  Path dags_ = home_ / "dags";
  Environment environment_ = {{"AIRFLOW_HOME", home_}};
  Discovery last_;
};

struct IgnoreCase {
  const char* patterns;
  const char* files;
  const char* kept;
};

TEST_F(DagDiscovery, FindsCandidatesInOrder) {
  EXPECT_EQ(found(), "");
  EXPECT_THAT(last_.errors, IsEmpty());

  write("b.py", "# AirFlow Dag");
  write("a/売上.py");
  write("assets.py", "from airflow.sdk import asset");
  write("helper.py", "import airflow");
  write("notes.txt");
  write("packed.zip", "PK");
  write("wide.py", std::string_view("a\0i\0r\0f\0l\0o\0w\0d\0a\0g\0", 20));
  create_symlink("nowhere", dags_ / ".#b.py");
  ASSERT_EQ(::mkfifo((dags_ / "pipe.py").c_str(), 0600), 0);
  EXPECT_EQ(found(), "a/売上.py assets.py b.py packed.zip wide.py");
  EXPECT_THAT(last_.folders, ElementsAre(dags_, dags_ / "a"));
  EXPECT_EQ(found(false), "a/売上.py assets.py b.py helper.py packed.zip wide.py");
  EXPECT_THAT(discover_dag_files(dags_ / "b.py", settings(), true).files, ElementsAre(dags_ / "b.py"));
}

TEST_F(DagDiscovery, SeesAChangeThatKeepsTheSize) {
  write("a.py", "airflow bag");
  EXPECT_EQ(found(), "");
  write("a.py", "airflow dag");
  EXPECT_EQ(found(), "a.py");
}

TEST_F(DagDiscovery, Globs) {
  environment_["AIRFLOW__CORE__DAG_IGNORE_FILE_SYNTAX"] = "glob";
  const IgnoreCase cases[] = {
      {"old", "old/a.py golden.py x/old/b.py", "golden.py"},
      {"a.py/\nb/", "a.py b/c.py", "a.py"},
      {"/a.py", "a.py x/a.py", "x/a.py"},
      {"x/*.py", "x/a.py x/y/b.py z/x/c.py", "x/y/b.py z/x/c.py"},
      {"x/**/t.py", "x/t.py x/y/z/t.py t.py", "t.py"},
      {"**/t/**", "t/a.py x/t/b.py t.py", "t.py"},
      {"*.py\n!keep*", "a.py keep.py x/keep2.py", "keep.py x/keep2.py"},
      {"x\n!x/a.py", "x/a.py", ""},
      {"?.py\n[!a-c]1.py", "売.py ab.py a1.py d1.py", "a1.py ab.py"},
      {"a+(b).py  \n\\!c.py", "a+(b).py aab.py !c.py", "aab.py"},
      {"\xEF\xBB\xBFx.py\r\n# y.py\r\nz.py # why\r\n", "x.py y.py z.py", "y.py"},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(kept(c.patterns, c.files), c.kept) << c.patterns;
    EXPECT_THAT(last_.errors, IsEmpty());
  }
}

TEST_F(DagDiscovery, Regexps) {
  environment_["AIRFLOW__CORE__DAG_IGNORE_FILE_SYNTAX"] = "regexp";
  const IgnoreCase cases[] = {
      {"old", "old/a.py golden.py new.py", "new.py"},
      {"^a", "a.py x/a.py", "x/a.py"},
      {"^x$", "x/a.py xy/a.py", "xy/a.py"},
      {"tenant_[\\d]\n(?P<n>^.\\.py)", "tenant_1.py tenant_x.py 売.py", "tenant_x.py"},
      {"^old_\\w+\\.py", "old_売上.py old_.py", "old_.py"},
      {"dags", "a.py", "a.py"},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(kept(c.patterns, c.files), c.kept) << c.patterns;
    EXPECT_THAT(last_.errors, IsEmpty());
  }
}

TEST_F(DagDiscovery, ANestedFileRulesItsOwnFolder) {
  environment_["AIRFLOW__CORE__DAG_IGNORE_FILE_SYNTAX"] = "glob";
  for (const char* name : {"a.py", "b.py", "é/a.py", "é/b.py", "é/y/a.py"}) write(name);
  write(".airflowignore", "b*.py\n");
  write("é/.airflowignore", "/a.py\n!b.py\n");
  EXPECT_EQ(found(), "a.py é/b.py é/y/a.py");
}

TEST_F(DagDiscovery, ChoosesTheSyntax) {
  const char* files = "golden.py old/a.py z.py";
  EXPECT_EQ(kept("old\n^z", files), "");
  EXPECT_EQ(kept("old\n*.txt", files), "golden.py z.py");
  EXPECT_EQ(kept("old", files), "z.py");
  ASSERT_EQ(last_.errors.size(), 1U);
  EXPECT_EQ(last_.errors[0].where.file, dags_ / "golden.py");
  write("golden.py", "from airflow.sdk import DAG");
  EXPECT_EQ(found(), "golden.py z.py");
  EXPECT_THAT(last_.errors, IsEmpty());

  const char* airflow_2 = "from airflow import DAG\nDAG('a', schedule_interval=None)";
  write("old/a.py", airflow_2);
  EXPECT_EQ(found(), "golden.py z.py");
  write("z.py", airflow_2);
  EXPECT_EQ(found(), "z.py");
  EXPECT_EQ(found(false), "z.py");

  environment_["AIRFLOW__ETESIAN__DIALECT"] = "3";
  EXPECT_EQ(found(), "golden.py z.py");
  write(".etesian-dialect", "2\n");
  EXPECT_EQ(found(), "z.py");
  environment_["AIRFLOW__CORE__DAG_IGNORE_FILE_SYNTAX"] = "glob";
  EXPECT_EQ(found(), "golden.py z.py");
}

TEST_F(DagDiscovery, ABadPatternIsReportedAndTheOthersApply) {
  environment_["AIRFLOW__ETESIAN__DIALECT"] = "2";
  EXPECT_EQ(kept("# scratch\r\n*.py\r\nb\r\n", "a.py b.py"), "a.py");
  ASSERT_EQ(last_.errors.size(), 1U);
  EXPECT_EQ(last_.errors[0].where, (Location{dags_ / ".airflowignore", 2}));
  EXPECT_THAT(last_.errors[0].cause, HasSubstr("'*.py' is not a valid regexp"));

  environment_["AIRFLOW__ETESIAN__DIALECT"] = "3";
  EXPECT_EQ(kept("[a\n/\n!\nb.py", "a.py b.py"), "a.py");
  EXPECT_EQ(last_.errors.size(), 3U);

  EXPECT_EQ(kept(std::string_view("\xFF\xFEx\0", 4), "a.py"), "a.py");
  ASSERT_EQ(last_.errors.size(), 1U);
  EXPECT_THAT(last_.errors[0].cause, HasSubstr("not UTF-8"));
}

TEST_F(DagDiscovery, APatternThatWouldNeverFinishIsReported) {
  const std::string name = std::string(60, 'a') + ".py";
  EXPECT_EQ(kept("^(a|aa)+$", name), name);
  ASSERT_EQ(last_.errors.size(), 1U);
  EXPECT_THAT(last_.errors[0].cause, HasSubstr("takes too long"));
}

TEST_F(DagDiscovery, FollowsLinksButReadsEachFolderOnce) {
  write("real/a.py");
  write("../outside/b.py");
  create_directory_symlink("../outside", dags_ / "shared");
  create_directory_symlink("real", dags_ / "alias");
  create_directory_symlink("..", dags_ / "real/loop");
  EXPECT_EQ(found(), "real/a.py shared/b.py");
  ASSERT_EQ(last_.errors.size(), 2U);
  EXPECT_EQ(last_.errors[0].where.file, dags_ / "alias");
  EXPECT_EQ(last_.errors[1].where.file, dags_ / "real/loop");

  write(".airflowignore", "alias\nloop\n");
  EXPECT_EQ(found(), "real/a.py shared/b.py");
  EXPECT_THAT(last_.errors, IsEmpty());
}

TEST_F(DagDiscovery, TheNearestDialectFileWins) {
  const Path file = dags_ / "team/sub/a.py";
  write("team/sub/a.py");
  write("../.etesian-dialect", "2");
  EXPECT_EQ(explicit_dialect(file, settings()), std::nullopt);
  environment_["AIRFLOW__ETESIAN__DIALECT"] = "3";
  EXPECT_EQ(explicit_dialect(file, settings()), 3);
  write(".etesian-dialect", "\xEF\xBB\xBF 2\r\n");
  EXPECT_EQ(explicit_dialect(file, settings()), 2);
  write("team/.etesian-dialect", "3");
  EXPECT_EQ(explicit_dialect(file, settings()), 3);
  write("team/sub/.etesian-dialect", "two");
  EXPECT_THROW((void)explicit_dialect(file, settings()), Failure);
}

}  // namespace
}  // namespace etesian
