// JSON as text. A trip through JSON.parse would turn 1.0 into 1 and round big integers, and so change a run's result.

const tokensOf = (text: string) => text.match(/"(?:[^"\\]|\\.)*"|[{}[\],:]|[^\s{}[\],:"]+/g) ?? [];
const opens = (token: string | undefined) => token === "{" || token === "[";
const closes = (token: string | undefined) => token === "}" || token === "]";

/** Why the text isn't JSON, if it isn't. */
export function jsonFault(text: string): string | undefined {
  try {
    JSON.parse(text);
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}

/** Lays JSON out over lines, and leaves any other text as it is. */
export function indent(text: string): string {
  if (jsonFault(text)) return text;
  let depth = 0;
  const newLine = () => "\n" + "  ".repeat(depth);
  return tokensOf(text)
    .map((token, at, tokens) => {
      if (opens(token) && !closes(tokens[at + 1])) depth += 1;
      else if (closes(token) && !opens(tokens[at - 1])) {
        depth -= 1;
        return newLine() + token;
      } else if (token !== ",") return token === ":" ? ": " : token;
      return token + newLine();
    })
    .join("");
}

/** The members of a JSON object, each value as text. */
export function membersOf(text: string): Map<string, string> {
  const members = new Map<string, string>();
  let depth = 0;
  let member: string[] = [];
  for (const token of tokensOf(text).slice(1)) {
    if (depth === 0 && (token === "," || token === "}")) {
      if (member[0]) members.set(JSON.parse(member[0]) as string, member.slice(2).join(""));
      member = [];
    } else {
      depth += Number(opens(token)) - Number(closes(token));
      member.push(token);
    }
  }
  return members;
}

export const objectOf = (members: Iterable<[string, string]>) =>
  `{${[...members].map(([name, value]) => `${JSON.stringify(name)}:${value}`).join(",")}}`;

/** `plain` as JSON, with more members that are JSON text already. */
export const withRaw = (plain: object, raw: Record<string, string>) =>
  objectOf([...membersOf(JSON.stringify(plain)), ...Object.entries(raw)]);
