import type { Run } from "../api/types";
import { useNow, useZone } from "../lib/preferences";
import { duration, elapsed, period, relative, type Span, wallClock } from "../lib/time";

export const Nothing = () => <span className="faint">—</span>;

export function Time({ at }: { at: string | null | undefined }) {
  const [zone] = useZone();
  if (!at) return <Nothing />;
  return (
    <time dateTime={at} title={zone}>
      {wallClock(at, zone)}
    </time>
  );
}

export function Ago({ at }: { at: string }) {
  const [zone] = useZone();
  const now = useNow(15_000);
  return (
    <time dateTime={at} title={`${wallClock(at, zone)} ${zone}`}>
      {relative(at, now)}
    </time>
  );
}

export function Elapsed({ span }: { span: Span }) {
  const length = elapsed(span, useNow(span.start_date && !span.end_date ? 1000 : null));
  return length === null ? <Nothing /> : <span className="number">{duration(length)}</span>;
}

export function Period({ of }: { of: Pick<Run, "data_interval_start" | "data_interval_end"> }) {
  const [zone] = useZone();
  if (!of.data_interval_start || !of.data_interval_end) return <span className="faint">no period</span>;
  return (
    <span className="number" title={zone}>
      {period(of.data_interval_start, of.data_interval_end, zone)}
    </span>
  );
}
