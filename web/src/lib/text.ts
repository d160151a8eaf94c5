export const withCommas = (count: number) => String(count).replace(/\B(?=(\d{3})+$)/g, ",");

export const counted = (count: number, noun: string) => `${withCommas(count)} ${noun}${count === 1 ? "" : "s"}`;

export const classes = (...names: (string | false | null | undefined)[]) => names.filter(Boolean).join(" ");

export const includesFolded = (text: string, part: string) => text.toLowerCase().includes(part.toLowerCase());

export const baseName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

/** "load" or, for a mapped instance, "load[2]". */
export const instanceName = (taskId: string, mapIndex: number) => (mapIndex < 0 ? taskId : `${taskId}[${mapIndex}]`);

/** The pieces of `text`, in which every second one is a match of `part`, in any case. */
export function splitAtMatches(text: string, part: string): string[] {
  return part ? text.split(new RegExp(`(${part.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")})`, "i")) : [text];
}

/** A decorated task's class has a private name, so it is called as it was written. */
export function operatorName(className: string): string {
  const kind = /^_?(\w*)Decorated(?:Operator)?$/.exec(className)?.[1];
  if (kind === undefined) return className;
  const words = kind
    .replace("Python", "")
    .replace(/\B[A-Z]/g, "_$&")
    .toLowerCase();
  return words ? `@task.${words}` : "@task";
}
