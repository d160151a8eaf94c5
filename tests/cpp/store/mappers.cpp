#include "mappers.hpp"

#include "base/text.hpp"

namespace etesian {
namespace {

MappedUpdate map_by_rule(const std::string& rule, const Partition& partition) {
  const std::optional<long long> number = parse_integer(partition.key);
  if (!number) return {.fault = "it is no number"};
  if (rule == "same") return {.keys = {MappedKey{partition.key}}, .carried_date = partition.date};
  if (rule == "twice") return {.keys = {MappedKey{partition.key + "a"}, MappedKey{partition.key + "b"}}};
  const long long first = *number - *number % 2;
  return {.keys = {MappedKey{.key = fmt::format("p{}", first),
                             .date = new_year + std::chrono::days(first),
                             .window = Names{std::to_string(first), std::to_string(first + 1)},
                             .needed = rule == "pairs" ? 2 : 1}}};
}

}  // namespace

World::Reply answer_as_mappers(const TimetableQuestion& question) {
  World::Reply reply{question};
  for (const KeyedUpdate& update : question.query.updates) {
    reply.result.mapped.push_back(map_by_rule(question.dag->partitioning.mappers.value(), update.partition));
  }
  return reply;
}

}  // namespace etesian
