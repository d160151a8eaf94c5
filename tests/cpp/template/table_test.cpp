#include <gmock/gmock.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "recorded_context.hpp"

namespace etesian::templates {
namespace {

TEST(RecordedTemplates, AreRenderedAsInAirflowOrDeclined) {
  const Path tables = Path(ETESIAN_SOURCE_DIR) / "tests/conformance/tables";
  const Json contexts = Json::parse(read_file(tables / "template_contexts.json").value());
  const std::vector<std::string> lines = split(trim(read_file(tables / "templates.jsonl").value()), '\n');
  ASSERT_EQ(lines.size(), 173U);

  std::vector<int> left_to_jinja;
  for (const std::string& line : lines) {
    const Json row = Json::parse(line);
    const std::string source = row.at("template");
    const auto rendered = RecordedContext(contexts.at(row.at("context").get<std::string>())).render(source);
    if (row.contains("error")) {
      EXPECT_EQ(rendered, std::nullopt) << source;
    } else if (rendered) {
      EXPECT_EQ(*rendered, row.at("expected").get<std::string>()) << source;
    } else if (source.find("{%") == std::string::npos) {
      left_to_jinja.push_back(std::stoi(row.at("id").get<std::string>().substr(4)));
    }
  }
  // Besides errors and statements, only these are declined.
  EXPECT_THAT(left_to_jinja, testing::ElementsAre(51, 52, 129, 134, 140, 144, 147, 149, 152, 156, 157, 158, 159, 160));
}

}  // namespace
}  // namespace etesian::templates
