// The first seeds of the simulator; $ETESIAN_SEEDS says how many. tests/stress/simulator.cpp runs any others.
#include "simulation.hpp"

#include <gtest/gtest.h>

#include "base/text.hpp"

namespace etesian {
namespace {

/// The seeds are shared out, so that CTest can use several cores.
class Simulated : public ::testing::TestWithParam<unsigned> {};
constexpr unsigned shares = 4;

TEST_P(Simulated, KeepsEveryPromise) {
  const char* wanted = std::getenv("ETESIAN_SEEDS");
  const long long count = wanted != nullptr ? parse_integer(wanted).value() : 96;
  for (unsigned seed = GetParam(); seed < count; seed += shares) {
    EXPECT_NO_THROW(simulate(seed, false)) << "replay with: simulator " << seed;
  }
}

TEST(RareSeeds, KeepEveryPromise) {
  // A backfill takes over a run that depends on its past; an edit maps a task that is deferred.
  for (const unsigned seed : {50582U, 82121U}) EXPECT_NO_THROW(simulate(seed, false)) << seed;
}

INSTANTIATE_TEST_SUITE_P(Share, Simulated, ::testing::Range(0U, shares));

}  // namespace
}  // namespace etesian
