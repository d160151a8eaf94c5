#include <gtest/gtest.h>

#include "base/instant.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace etesian {
namespace {

TEST(Instant, ReadsDatesAsPeopleTypeThem) {
  const struct {
    const char* text;
    const char* utc;
  } cases[] = {
      {"2024-03-05", "2024-03-04T15:00:00+00:00"},
      {"20240305", "2024-03-04T15:00:00+00:00"},
      {"2024/3/5", "2024-03-04T15:00:00+00:00"},
      {"2024-03-05 06:30", "2024-03-04T21:30:00+00:00"},
      {"20240305T063000Z", "2024-03-05T06:30:00+00:00"},
      {"2024-03-05T06:30:00.25-0100", "2024-03-05T07:30:00.250000+00:00"},
      {" 2024-03-05 06:30:00+00:00 ", "2024-03-05T06:30:00+00:00"},
  };
  const TimeZone tokyo = find_time_zone("Asia/Tokyo").value();
  for (const auto& c : cases) EXPECT_EQ(to_iso(parse_instant(c.text, tokyo).value()), c.utc) << c.text;
}

TEST(Instant, RefusesWhatIsAmbiguousOrImpossible) {
  for (const char* text : {"01/02/2024", "24-03-05", "2024-02-30", "2024-03-05T25:00", "2024-03-05-06", "soon", ""}) {
    EXPECT_FALSE(parse_instant(text)) << text;
  }
}

TEST(TimeZone, IsANameOrAnOffsetAndNeverAPath) {
  EXPECT_EQ(to_iso(Instant(), find_time_zone("+09:30").value()), "1970-01-01T09:30:00+09:30");
  EXPECT_EQ(to_iso(Instant(), find_time_zone("utc").value()), "1970-01-01T00:00:00+00:00");
  EXPECT_FALSE(find_time_zone("Mars/Olympus"));
  EXPECT_FALSE(find_time_zone("/usr/share/zoneinfo/UTC"));
}

TEST(Duration, IsDescribedInItsTwoLargestUnits) {
  EXPECT_EQ(describe(from_seconds(0.25)), "250 ms");
  EXPECT_EQ(describe(from_seconds(3.27)), "3.2 s");
  EXPECT_EQ(describe(from_seconds(300)), "5 min");
  EXPECT_EQ(describe(from_seconds(7800)), "2 h 10 min");
}

TEST(Json, ANumberThatDoesNotFitCountsAsTheNearestThatDoes) {
  EXPECT_EQ(Json::parse("9223372036854775807").get<int>(), 2'000'000'000);
  EXPECT_EQ(Json::parse("-1e40").get<int>(), -2'000'000'000);
  EXPECT_EQ(Json::parse("1e40").get<long long>(), std::numeric_limits<long long>::max());
  EXPECT_EQ(Json::parse("9223372036854775805").get<long long>(), 9'223'372'036'854'775'805);
  EXPECT_EQ(Json::parse("-1").get<size_t>(), 0U);
}

TEST(Suggest, NamesTheNearestCandidateOrNone) {
  const std::vector<std::string> ids = {"extract", "load_orders", "warehouse.refresh"};
  EXPECT_EQ(suggest("load_order", ids), "did you mean 'load_orders'?");
  EXPECT_EQ(suggest("refresh", ids), "did you mean 'warehouse.refresh'?");
  EXPECT_EQ(suggest("billing", ids), "");
}

}  // namespace
}  // namespace etesian
