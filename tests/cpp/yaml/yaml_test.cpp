#include <gtest/gtest.h>

#include <random>

#include "yaml/native.hpp"
#include "yaml/reader.hpp"
#include "yaml/wire.hpp"

namespace etesian::yaml {
namespace {

TEST(YamlScalars, MeanWhatTheyDoInYaml11) {
  const struct {
    const char* text;
    Kind kind;
    const char* value;
  } cases[] = {
      {"Yes", Kind::Bool, "true"},
      {"OFF", Kind::Bool, "false"},
      {"oN", Kind::Text, "oN"},
      {"'no'", Kind::Text, "no"},
      {"010", Kind::Int, "8"},
      {"08", Kind::Text, "08"},
      {"-0x_ff", Kind::Int, "-255"},
      {"0xFFFFFFFFFFFFFFFFF", Kind::Int, "295147905179352825855"},
      {"1:30:00", Kind::Int, "5400"},
      {"1:30.5", Kind::Float, "90.5"},
      {"1e3", Kind::Text, "1e3"},
      {"-.Inf", Kind::Float, "-inf"},
      {"2024-02-29", Kind::Date, "2024-02-29"},
      {"2024-2-9", Kind::Text, "2024-2-9"},
      {"2024-2-9 6:30:00.5 +9", Kind::Time, "2024-02-09T06:30:00.500000+09:00"},
  };
  for (const auto& one : cases) {
    const NodePtr node = read_document(one.text, "a.yml").value();
    EXPECT_EQ(node->kind, one.kind) << one.text;
    EXPECT_EQ(node->value, one.value) << one.text;
  }
}

TEST(YamlFiles, GiveDagsOrPlacedErrorsHoweverTheyAreDamaged) {
  const Path folder = Path(ETESIAN_SOURCE_DIR) / "examples/yaml";
  const Settings settings({{"AIRFLOW_HOME", folder}});
  const Surroundings surroundings{.defaults_root = folder};
  const std::vector<std::string> pieces = {"\n", "  ", "- ",       ": ",     "[",    "]", "{",
                                           "}",  "~",  "*produce", "!!set ", "<<: ", ""};
  std::mt19937 dice(1);
  int built = 0, refused = 0;
  for (int round = 0; round < 200; ++round) {
    std::string text = read_file(folder / (round % 2 == 0 ? "pipeline.yml" : "factory.yml")).value();
    const size_t at = dice() % text.size();
    const size_t removed = dice() % 12;
    text.replace(at, removed, pieces[dice() % pieces.size()]);
    const Result<NodePtr> document = read_document(text, "a.yml");
    Definitions found =
        document ? read_definitions(*document, surroundings) : Definitions{.errors = {document.error()}};
    EXPECT_EQ(to_wire(found)["dags"].size(), found.dags.size());
    for (const DagDefinition& dag : found.dags) {
      try {
        EXPECT_EQ(native_document(dag, {.fixed = 3}, settings, surroundings, found.warnings)["tasks"].size(),
                  dag.tasks.size());
        ++built;
      } catch (const NeedsPython& need) {
        EXPECT_FALSE(need.what.empty()) << text;
      } catch (const Failure& failure) {
        found.errors.push_back(failure.diagnostic());
      }
    }
    for (const Diagnostic& error : found.errors) {
      EXPECT_TRUE(error.where.file == "a.yml" && error.where.line > 0) << to_string(error) << text;
      ++refused;
    }
  }
  EXPECT_GT(built, 30);
  EXPECT_GT(refused, 30);
}

}  // namespace
}  // namespace etesian::yaml
