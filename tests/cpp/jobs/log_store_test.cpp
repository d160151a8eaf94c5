#include "jobs/log_store.hpp"

#include <gmock/gmock.h>

#include "base/text.hpp"

namespace etesian {
namespace {

using ::testing::ElementsAre;

class Logs : public ::testing::Test {
 protected:
  ~Logs() override { remove_all(home); }

  const Path home = std::filesystem::temp_directory_path() / ("etesian-logs-" + random_id());
  const Settings settings{{{"AIRFLOW_HOME", home}}};
  const LogStore logs{settings};
  const TaskInstance task{.dag_id = "d", .run_id = "r", .task_id = "t", .try_number = 1};
};

TEST_F(Logs, AReaderSeesWhatIsAppendedByFileOrByName) {
  const auto reader = logs.open(task, 1);
  EXPECT_EQ(reader->read(0, 100), std::nullopt);

  logs.append(logs.file_for(task, 1), "here\n");
  EXPECT_EQ(logs.name_of(logs.file_for(task, 1)), "dag_id=d/run_id=r/task_id=t/attempt=1.log");
  logs.append("dag_id=d/run_id=r/task_id=t/attempt=1.log", "there\n");
  EXPECT_EQ(reader->size(), 11);
  EXPECT_EQ(reader->read(5, 100), "there\n");

  logs.remove_run({"d", "r"}, {task});
  EXPECT_EQ(reader->read(0, 100), std::nullopt);
}

TEST_F(Logs, LastLinesLeaveOutOneThatIsCutShortUnlessItIsTheOnlyOne) {
  logs.append(logs.file_for(task, 1), "first\nsecond\nthird\n");
  const auto reader = logs.open(task, 1);
  EXPECT_THAT(last_lines(*reader, 2, 100), ElementsAre("second", "third"));
  EXPECT_THAT(last_lines(*reader, 2, 9), ElementsAre("third"));
  EXPECT_THAT(last_lines(*reader, 2, 4), ElementsAre("ird"));
}

}  // namespace
}  // namespace etesian
