const weekdays = ["Sundays", "Mondays", "Tuesdays", "Wednesdays", "Thursdays", "Fridays", "Saturdays", "Sundays"];
const two = (digits: string) => digits.padStart(2, "0");

function cronInWords(cron: string): string | undefined {
  const every = /^\*\/([2-6]|1[025]|[23]0) \* \* \* \*$/.exec(cron)?.[1];
  if (every) return `every ${every} min`;
  const [, minute, hour, day, weekday] = /^(\d\d?) (\d\d?|\*) (\d\d?|\*) \* ([0-7]|1-5|\*)$/.exec(cron) ?? [];
  if (!minute || !hour || !day || !weekday) return undefined;
  if (hour === "*") return day === "*" && weekday === "*" ? `hourly at :${two(minute)}` : undefined;
  const at = `at ${two(hour)}:${two(minute)}`;
  if (weekday === "*") return day === "*" ? `daily ${at}` : `monthly on day ${day} ${at}`;
  return day === "*" ? `${weekdays[Number(weekday)] ?? "weekdays"} ${at}` : undefined;
}

/** The commonest cron expressions, and a timedelta as Python prints it, in words. */
export function scheduleInWords(schedule: string): string | undefined {
  const delta = /^(?:(\d+) days?, )?(\d+):(\d\d):(\d\d)$/.exec(schedule);
  if (!delta) return cronInWords(schedule);
  const parts = ["d", "h", "min", "s"].map((unit, at) => [Number(delta[at + 1] ?? 0), unit] as const);
  return ["every", ...parts.filter(([count]) => count > 0).flat()].join(" ");
}
