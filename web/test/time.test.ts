import assert from "node:assert/strict";
import { test } from "node:test";
import { scheduleInWords } from "../src/lib/schedule";
import { duration, instantOf, period, wallClock } from "../src/lib/time";

test("a time that was typed is read in the chosen zone", () => {
  const cases: [string, string, string, string][] = [
    ["midnight", "2024-03-05T00:00", "Asia/Tokyo", "2024-03-04T15:00:00.000Z"],
    ["just after the clocks go forward", "2024-03-10T03:00", "America/New_York", "2024-03-10T07:00:00.000Z"],
    ["a time that never comes", "2024-03-10T02:30", "America/New_York", "2024-03-10T07:30:00.000Z"],
    ["a time that comes twice", "2024-10-27T03:30:15", "Europe/Athens", "2024-10-27T00:30:15.000Z"],
  ];
  for (const [story, typed, zone, instant] of cases) assert.equal(instantOf(typed, zone), instant, story);
});

test("times and periods are shown in the chosen zone", () => {
  assert.equal(wallClock("2024-03-04T15:00:00.123456+00:00", "Asia/Tokyo"), "2024-03-05 00:00:00");
  assert.equal(period("2024-03-05T06:00:00Z", "2024-03-05T07:00:00Z", "UTC"), "2024-03-05 06:00 → 07:00");
  assert.equal(
    period("2024-03-05T00:00:00Z", "2024-03-06T00:00:00Z", "Asia/Kolkata"),
    "2024-03-05 05:30 → 2024-03-06 05:30",
  );
});

test("a schedule is put in words only where they are exact", () => {
  const cases: [string, string | undefined][] = [
    ["0 2 * * *", "daily at 02:00"],
    ["5 * * * *", "hourly at :05"],
    ["30 6 * * 1-5", "weekdays at 06:30"],
    ["0 0 * * 7", "Sundays at 00:00"],
    ["0 0 1 * *", "monthly on day 1 at 00:00"],
    ["*/15 * * * *", "every 15 min"],
    ["1 day, 0:30:00", "every 1 d 30 min"],
    ["*/7 * * * *", undefined],
    ["0 0 1 * 1", undefined],
    ["0 * * * 1", undefined],
  ];
  for (const [schedule, words] of cases) assert.equal(scheduleInWords(schedule), words, schedule);
});

test("a duration has at most two units", () => {
  const shown = [4, 999.7, 3240, 59_990, 303_000, 7_800_000, 273_600_000].map(duration);
  assert.deepEqual(shown, ["4 ms", "1 s", "3.2 s", "1 min", "5 min 3 s", "2 h 10 min", "3 d 4 h"]);
});
