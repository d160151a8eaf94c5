// What several DAGs share: a first stage, and the key under which it leaves its output.
#pragma once

#include <etesian/etesian.hpp>

inline const etesian::Key<int> created_value("created_value");

inline void preprocess(etesian::Stage& stage) {
  stage.put(created_value, stage.add(etesian::bash<int>("create_value", "echo 10")));
}
