#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/described.hpp"

namespace etesian {

/// The document's `partitioning` member.
struct Partitioning {
  /// Its runs have keys. `at_runtime`: a run that is triggered may have one, and tasks name those that they update.
  bool is_partitioned = false, at_runtime = false;
  /// The zone in which the dates that select partitions are read, if the timetable has one.
  std::optional<std::string> timezone;
  /// For a cron schedule: how a tick is written as a key, and how many ticks a run's partition lies from its own.
  std::optional<std::string> key_format;
  int run_offset = 0;
  /// For a schedule on assets: a digest of their mappers.
  std::optional<std::string> mappers;
};
BOOST_DESCRIBE_STRUCT(Partitioning, (), (is_partitioned, at_runtime, timezone, key_format, run_offset, mappers))

/// The slice of data that a run is for.
struct Partition {
  std::string key;
  std::optional<Instant> date;
  /// A custom timetable gave the run an interval as well. Otherwise the run has none, and no logical date.
  bool has_interval = false;

  bool operator==(const Partition&) const = default;
};
BOOST_DESCRIBE_STRUCT(Partition, (), (key, date, has_interval))

/// An asset's update, as a DAG's mapper is asked about it.
struct KeyedUpdate {
  std::string name, uri;
  Partition partition;
};
BOOST_DESCRIBE_STRUCT(KeyedUpdate, (), (name, uri, partition))

/// A run's key that an update counts towards, with what the asset's mapper says of that run.
struct MappedKey {
  std::string key;
  /// The date that the mapper reads in the key. If it raised instead, the run gets no date at all.
  std::optional<Instant> date;
  bool has_unreadable_date = false;
  /// For a rollup: the asset's keys that make up the run's, sorted, and how many of them must have come.
  std::optional<std::vector<std::string>> window;
  int needed = 0;
  /// Why a rollup has no window. It then never has enough.
  std::string fault;
};
BOOST_DESCRIBE_STRUCT(MappedKey, (), (key, date, has_unreadable_date, window, needed, fault))

struct MappedUpdate {
  std::vector<MappedKey> keys;
  /// The update's own date, if the mapper passes it on.
  std::optional<Instant> carried_date;
  /// Why there are no keys: the mapper raised, or gave more than its limit.
  std::string fault;
  bool has_too_many = false;
};
BOOST_DESCRIBE_STRUCT(MappedUpdate, (), (keys, carried_date, fault, has_too_many))

}  // namespace etesian
