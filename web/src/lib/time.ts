const formats = new Map<string, Intl.DateTimeFormat>();
const day = 86_400_000;

/** "2024-03-05 06:30:00" on the clocks of `zone`. */
export function wallClock(instant: string | number, zone: string): string {
  // The first use of Intl loads its tables, which takes tens of milliseconds.
  if (zone === "UTC") return new Date(instant).toISOString().slice(0, 19).replace("T", " ");
  let format = formats.get(zone);
  if (!format) {
    // Swedish dates are ISO 8601's.
    format = new Intl.DateTimeFormat("sv-SE", { timeZone: zone, dateStyle: "short", timeStyle: "medium" });
    formats.set(zone, format);
  }
  return format.format(new Date(instant));
}

/** As wallClock, without seconds that are zero. */
export const shortClock = (instant: string | number, zone: string) => wallClock(instant, zone).replace(/:00$/, "");

const offsetAt = (time: number, zone: string) => Date.parse(wallClock(time, zone).replace(" ", "T") + "Z") - time;

/** The instant of a date input's value in `zone`. Of a time that comes twice it is the first; one that never comes moves on. */
export function instantOf(local: string, zone: string): string {
  const naive = Date.parse(local + "Z");
  const before = naive - offsetAt(naive - day, zone);
  const after = naive - offsetAt(naive + day, zone);
  const fits = (time: number) => time + offsetAt(time, zone) === naive;
  return new Date(!fits(before) && fits(after) ? after : before).toISOString();
}

export function period(start: string, end: string, zone: string): string {
  const [from, to] = [shortClock(start, zone), shortClock(end, zone)];
  if (from === to) return from;
  return `${from} → ${from.slice(0, 10) === to.slice(0, 10) ? to.slice(11) : to}`;
}

export function duration(milliseconds: number): string {
  if (milliseconds < 999.5) return `${Math.round(Math.max(milliseconds, 0))} ms`;
  if (milliseconds < 59_950) return `${Number((milliseconds / 1000).toFixed(1))} s`;
  const seconds = Math.round(milliseconds / 1000);
  const two = (big: number, bigName: string, small: number, smallName: string) => {
    const rest = Math.floor((seconds % big) / small);
    return `${Math.floor(seconds / big)} ${bigName}${rest ? ` ${rest} ${smallName}` : ""}`;
  };
  if (seconds < 3600) return two(60, "min", 1, "s");
  return seconds < 86_400 ? two(3600, "h", 60, "min") : two(86_400, "d", 3600, "h");
}

export function relative(instant: string, now: number): string {
  const seconds = (Date.parse(instant) - now) / 1000;
  const size = Math.abs(seconds);
  if (size < 60) return seconds > 5 ? "within a minute" : "just now";
  const [unit, name] = size < 3600 ? [60, "min"] : size < 172_800 ? [3600, "h"] : [86_400, "days"];
  const amount = `${Math.floor(size / unit)} ${name}`;
  return seconds > 0 ? `in ${amount}` : `${amount} ago`;
}

export interface Span {
  start_date: string | null;
  end_date: string | null;
}

/** Milliseconds from start to end, or to now if it hasn't ended. */
export const elapsed = (span: Span, now: number) =>
  span.start_date ? Math.max(0, (span.end_date ? Date.parse(span.end_date) : now) - Date.parse(span.start_date)) : null;

/** A round step, in milliseconds, that cuts `length` into at most `most` parts. */
export function tickStep(length: number, most: number): number {
  const seconds = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200];
  const steps = [1, 2, 5, 10, 20, 50, 100, 200, 500, ...seconds.map((count) => count * 1000)];
  return steps.find((step) => length / step <= most) ?? Math.ceil(length / most / day) * day;
}
