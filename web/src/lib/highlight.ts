export interface Token {
  kind: "plain" | "comment" | "string" | "keyword" | "number";
  text: string;
}

const keywords =
  "False None True and as assert async auto await break class const continue def del elif else except false finally " +
  "for from if import in is lambda namespace not null or pass raise return struct true try using while with yield";

/** Colours a DAG file, whether Python, YAML or C++. The tokens of each line add up to that line. */
export function highlight(source: string, file: string): Token[][] {
  const comment = /\.(cpp|cc)$/.test(file) ? String.raw`//.*|/\*[^]*?\*/` : "#.*";
  const quoted = String.raw`"""[^]*?"""|'''[^]*?'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`;
  const pattern = String.raw`(${comment})|(${quoted})|\b(${keywords.replaceAll(" ", "|")})\b|\b(\d[\d_.]*)\b`;
  const kinds = ["plain", "comment", "string", "keyword", "number"] as const;
  const pieces: (string | undefined)[] = source.replace(/^\uFEFF|\r(?=\n)/g, "").split(new RegExp(pattern));
  const lines: Token[][] = [[]];
  pieces.forEach((piece, at) => {
    piece?.split("\n").forEach((text, line) => {
      if (line > 0) lines.push([]);
      if (text) lines.at(-1)?.push({ kind: kinds[at % kinds.length] ?? "plain", text });
    });
  });
  return lines.at(-1)?.length ? lines : lines.slice(0, -1);
}
