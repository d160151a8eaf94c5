import { indent, jsonFault, membersOf, objectOf } from "./json";

/** What a form uses of a param's JSON schema. The service checks the whole of it. */
export interface Schema {
  type?: string | string[];
  title?: string;
  enum?: unknown[];
  values_display?: Record<string, string>;
  format?: string;
  minimum?: number;
  maximum?: number;
  description_md?: string;
}

export interface Param {
  name: string;
  /** JSON text. */
  initial: string | undefined;
  description: string | null;
  schema: Schema;
}

/** The `params` of a reply, which Airflow gives as `{name: {value, description, schema}}`. */
export function paramsIn(reply: string): Param[] {
  return [...membersOf(membersOf(reply).get("params") ?? "{}")].map(([name, text]) => {
    const members = text.startsWith("{") ? membersOf(text) : undefined;
    if (!members?.has("schema")) return { name, initial: text, description: null, schema: {} };
    const { description, schema } = JSON.parse(text) as { description?: string | null; schema: Schema | null };
    return { name, initial: members.get("value"), description: description ?? null, schema: schema ?? {} };
  });
}

type FieldKind = "choice" | "switch" | "number" | "text" | "json";

const typesOf = ({ schema }: Param) => [schema.type ?? []].flat();

export function kindOf(param: Param): FieldKind {
  if (Array.isArray(param.schema.enum)) return "choice";
  const types = typesOf(param).filter((type) => type !== "null");
  const initial = param.initial === undefined || param.initial === "null" ? '""' : param.initial;
  const implied = /^(true|false)$/.test(initial) ? "boolean" : /^-?\d/.test(initial) ? "number" : initial[0];
  const type = types.length > 1 ? "several" : (types[0] ?? implied);
  if (type === "boolean") return /^(true|false)$/.test(initial) ? "switch" : "choice";
  if (type === "integer" || type === "number") return "number";
  return type === "string" || type === '"' ? "text" : "json";
}

/** As JSON text, which is what a choice's field holds. */
export const choicesOf = (param: Param) => (param.schema.enum ?? [true, false]).map((value) => JSON.stringify(value));

export function initialEntry(param: Param): string {
  if (param.initial === undefined || param.initial === "null") return "";
  const isText = kindOf(param) === "text" && param.initial.startsWith('"');
  return isText ? (JSON.parse(param.initial) as string) : indent(param.initial);
}

/** The JSON text of what was entered; nothing leaves the param to its default. Throws if it can't be a value. */
function valueOf(param: Param, entry: string): string | undefined {
  const kind = kindOf(param);
  // Null may stand for a default that JSON can't hold, and *** for a secret. Neither may replace the real one.
  if (entry === initialEntry(param)) return /^null$|\*\*\*/.test(param.initial ?? "null") ? undefined : param.initial;
  if (entry === "" && typesOf(param).includes("null")) return "null";
  if (kind === "text") return JSON.stringify(entry);
  if (entry.trim() === "") throw new Error(`${param.name} needs a value`);
  if (kind === "number" && !/^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i.test(entry.trim())) {
    throw new Error(`${param.name} must be a number such as 12 or 0.5, not ${entry}`);
  }
  const fault = jsonFault(entry);
  if (fault) throw new Error(`${param.name} must be JSON: ${fault}`);
  return entry.trim();
}

export type Entries = ReadonlyMap<string, string>;

/** An approval's answer. Its masked defaults are sent as they were shown, and the service puts their secrets back. */
export function answerOf(params: Param[], entries: Entries): string {
  const masked = params.flatMap((param): [string, string][] => {
    const isUntouched = (entries.get(param.name) ?? initialEntry(param)) === initialEntry(param);
    return isUntouched && param.initial?.includes("***") ? [[param.name, param.initial]] : [];
  });
  return confOf(params, entries, new Map(masked));
}

/** A form's values as a JSON object, with `more` members on top. */
export function confOf(params: Param[], entries: Entries, more: Entries = new Map()): string {
  const members = new Map<string, string>();
  for (const param of params) {
    const value = valueOf(param, entries.get(param.name) ?? initialEntry(param));
    if (value !== undefined) members.set(param.name, value);
  }
  return objectOf(new Map([...members, ...more]));
}
