#include "protocol/native_op.hpp"

namespace etesian {

NativeOp read_native_op(const Json& form) {
  auto op = form.get<NativeOp>();
  const auto read = [&]<class Op>(Op, const char* needed) -> Op& {
    if (form.at(needed).is_null()) throw Failure(fmt::format("a native task has no '{}'", needed));
    return op.work.emplace<Op>(form.get<Op>());
  };
  const auto kind = form.at("kind").get<NativeKind>();
  if (kind == NativeKind::Bash) read(BashOp{}, "command");
  if (kind == NativeKind::TriggerRun) read(TriggerOp{}, "dag_id").is_dated_now = !form.contains("logical_date");
  if (kind == NativeKind::ExternalSensor) read(ExternalSensorOp{}, "dag_id");
  if (kind == NativeKind::FileSensor) read(FileSensorOp{}, "path");
  if (kind == NativeKind::TimeSensor) read(TimeSensorOp{}, "sensor");
  if (kind == NativeKind::LatestOnly) op.work = LatestOnlyOp{};
  return op;
}

}  // namespace etesian
