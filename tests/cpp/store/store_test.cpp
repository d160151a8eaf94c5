#include <gmock/gmock.h>

#include "base/text.hpp"
#include "store/database.hpp"
#include "store/upkeep.hpp"
#include "story.hpp"

namespace etesian {
namespace {

using namespace std::literals;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class StoreFile : public ::testing::Test {
 protected:
  StoreFile() { create_directory(folder); }
  ~StoreFile() override { remove_all(folder); }

  void open() const { const Store store(file, Sees::AllRuns); }

  const Path folder = std::filesystem::temp_directory_path() / random_id();
  const Path file = folder / "etesian.db";
};

/// The same place can be opened again: a file, or a schema of the database that $ETESIAN_TEST_POSTGRES names.
class EitherStore : public StoreFile {
 protected:
  EitherStore() {
    if (const char* url = std::getenv("ETESIAN_TEST_POSTGRES")) server = ServerAddress{url, "t" + random_id()};
  }

  [[nodiscard]] Store opened() const { return {file, Sees::AllRuns, 128, {}, server}; }

  std::optional<ServerAddress> server;
};

const std::string awkward_text = "請求'; DROP TABLE run; --\0\xff"s;

TEST_F(EitherStore, KeepsEveryMemberOfARecordExactly) {
  const etesian::Run run{.dag_id = "d", .run_id = "r", .logical_date = Instant(-1us), .conf = R"({"b":NaN,"a":1e400})"};
  const TaskInstance task{.dag_id = "d",
                          .run_id = "r",
                          .task_id = "請求",
                          .state = TaskState::UpForRetry,
                          .attempt_id = "",
                          .not_before = new_year + 1us,
                          .skips = {"x", "y"},
                          .pool = "p",
                          .pool_slots = 2};
  opened().apply({.runs = {run}, .tasks = {task}, .xcoms = {{"d", "r", "請求", -1, "k", awkward_text}}});

  Store reopened = opened();
  EXPECT_EQ(Json(reopened.run(run.key()).value()), Json(run));
  EXPECT_EQ(Json(reopened.tasks(run.key()).at(0)), Json(task));
  // PostgreSQL's text can hold neither of its last two bytes.
  EXPECT_EQ(reopened.find_xcoms({"d", "r"}).at(0).value,
            server ? awkward_text.substr(0, awkward_text.size() - 2) + "\uFFFD\uFFFD" : awkward_text);
}

TEST_F(EitherStore, OthersSeeATransactionOnlyOnceItIsCommitted) {
  Store writer = opened(), reader = opened();
  for (const bool commits : {false, true}) {
    Transaction transaction(writer.database());
    writer.put_variable({"state", "written"});
    EXPECT_FALSE(reader.variable("state"));
    if (commits) transaction.commit();
  }
  EXPECT_EQ(reader.variable("state").value().value, "written");
}

TEST_F(StoreFile, OnlyItsOwnerCanReadIt) {
  open();
  EXPECT_EQ(status(file).permissions(), std::filesystem::perms(0600));
}

TEST_F(StoreFile, AFullDatabaseLosesOnlyTheOpenTransaction) {
  Store store(file, Sees::AllRuns);
  store.put_variable({"kept", "1"});
  store.database().script("PRAGMA max_page_count = 1");
  const auto write_a_lot = [&] {
    Transaction transaction(store.database());
    store.put_variable({"kept", "2"});
    store.put_variable({"large", std::string(100'000, 'x')});
    transaction.commit();
  };
  EXPECT_THAT(write_a_lot, ThrowsMessage<StoreFailure>(HasSubstr("full")));
  EXPECT_EQ(store.variable("kept").value().value, "1");

  store.database().script("PRAGMA max_page_count = 1000000");
  write_a_lot();
  EXPECT_EQ(store.variable("kept").value().value, "2");
}

TEST_F(EitherStore, OneFromANewerReleaseIsRefused) {
  opened().database().script(server ? "UPDATE etesian_format SET version = 999" : "PRAGMA user_version = 999");
  EXPECT_THAT([&] { (void)opened(); }, ThrowsMessage<Failure>(HasSubstr("format 999")));
}

TEST_F(EitherStore, AnotherProgramsDatabaseIsRefused) {
  Database(file, server)
      .script((server ? "CREATE SCHEMA " + server->schema + ";" : "") + "CREATE TABLE dag_run (id INTEGER)");
  EXPECT_THAT([&] { (void)opened(); }, ThrowsMessage<Failure>(HasSubstr("another program's")));
}

TEST_F(StoreFile, ADamagedOneIsRefusedUntouched) {
  const std::string rubbish(8192, 'x');
  write_file(file, rubbish);
  EXPECT_THAT([&] { open(); }, ThrowsMessage<StoreFailure>(HasSubstr("not a database")));
  EXPECT_EQ(read_file(file).value(), rubbish);
}

TEST_F(StoreFile, ABackupHoldsWhatWasCommittedWhileAnotherWrites) {
  Store writer(file, Sees::RealRuns), reader(file, Sees::AllRuns);
  writer.put_variable({"state", "committed"});
  const Transaction open_transaction(writer.database());
  writer.put_variable({"state", "pending"});
  back_up(reader, folder / "copy.db");
  EXPECT_EQ(Store(folder / "copy.db", Sees::AllRuns).variable("state").value().value, "committed");
}

using Stored = Story;

TEST_F(Stored, ATestRunNeverStandsInForAScheduledOne) {
  world.store.apply(
      {.runs = {
           {.dag_id = "d", .run_id = "test", .state = RunState::Running, .logical_date = day(1), .is_test = true}}});
  given(1, R"("tasks": [{"task_id": "a"}])");
  EXPECT_EQ(processes.at("a@1").run.run_type, RunType::Scheduled);
  EXPECT_EQ(runs(), "running");
}

TEST_F(Stored, TheEarlierXComsOfAnotherDagGoByTheAskersDate) {
  given(3, R"("tasks": [{"task_id": "a"}])");
  for (const char* number : {"1", "2", "3"})
    end(fmt::format("a@{}", number), {.outcome = Ending::Success, .xcoms = {{"k", number}}});
  load(R"("dag_id": "reader", "schedule": {"kind": "none"}, "tasks": [{"task_id": "b"}])");
  ask(TriggerRun{.dag_id = "reader", .run_id = "by_hand", .logical_date = day(2)});
  const auto found = world.store.find_xcoms({.dag_id = "d", .run_id = "by_hand", .include_prior_dates = true});
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found.front().value, "2");
}

TEST_F(Stored, XComsComeLatestFirstAndANewTryLosesItsOwn) {
  given(3, R"("tasks": [{"task_id": "a"}])");
  for (const char* number : {"2", "3", "1"})
    end(fmt::format("a@{}", number), {.outcome = Ending::Success, .xcoms = {{"k", number}}});
  const auto seen_on_day_2 = [&] {
    std::string values;
    for (const XCom& xcom :
         world.store.find_xcoms({.dag_id = "d", .run_id = run_on(2).run_id, .include_prior_dates = true})) {
      values += xcom.value;
    }
    return values;
  };
  EXPECT_EQ(seen_on_day_2(), "21");
  ask(ClearTasks{{{run_on(2), {"a"}}}});
  EXPECT_EQ(seen_on_day_2(), "1");
}

TEST_F(Stored, CleaningKeepsWhatAnUnfinishedRunLooksBackAt) {
  given(4, R"("tasks": [{"task_id": "a"}])");
  for (const char* name : {"a@1", "a@2", "a@4"}) end(name);
  EXPECT_EQ(cleanable_runs(world.store, day(99)), std::vector{run_on(1)});
  EXPECT_EQ(clean_runs(world.store, {run_on(1), run_on(3)}, std::nullopt, 10), 1);
  EXPECT_EQ(runs(), "success running success");
}

TEST(StoredOrder, KeepsItsMeaningAcrossReleases) {
  const Command command = decode_command(
      R"([5,{"marks":[{"selection":{"run":{"dag_id":"d","run_id":"r"},"task_ids":["a"]},"state":"failed"}]}])");
  EXPECT_EQ(std::get<MarkTasks>(decode_command(encode(command))).marks.at(0).state, TaskState::Failed);
  EXPECT_THAT([] { (void)decode_command("[999,{}]"); }, ThrowsMessage<Failure>(HasSubstr("newer etesian")));
}

}  // namespace
}  // namespace etesian
