export interface LogLine {
  number: number;
  time?: string;
  tone?: "bad" | "warn";
  text: string;
}

// eslint-disable-next-line no-control-regex -- a terminal's colour codes start with ESC
const colours = /\x1b\[[0-9;?]*[A-Za-z]/g;
const prefix = /^\[\d{4}-\d\d-\d\d[ T](\d\d:\d\d:\d\d)[^\]]*\] (?:\{[^}]*\} )?([A-Z]+) - /;
const tones: Record<string, LogLine["tone"]> = { ERROR: "bad", CRITICAL: "bad", WARNING: "warn" };

export function linesOf(log: string): LogLine[] {
  if (!log) return [];
  return log
    .replace(colours, "")
    .replace(/\r?\n$/, "")
    .split(/\r?\n/)
    .map((line, index) => {
      const [whole = "", time, level = "INFO"] = prefix.exec(line) ?? [];
      const text = (level === "INFO" ? "" : `${level} `) + line.slice(whole.length);
      return { number: index + 1, time, tone: tones[level], text };
    });
}
