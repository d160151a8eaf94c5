import { lexer, type MarkedToken, type Token } from "marked";
import { createElement, Fragment, type ReactNode, useMemo } from "react";

const entities: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', "#39": "'", nbsp: "\u00a0" };
const unescaped = (text: string) => text.replace(/&(#?\w+);/g, (whole, name: string) => entities[name] ?? whole);

function link(href: string, text: ReactNode) {
  if (!/^(https?|mailto):/i.test(href)) return text;
  return (
    <a href={href} target="_blank" rel="noreferrer">
      {text}
    </a>
  );
}

const all = (tokens: Token[]) => tokens.map((token, at) => <Fragment key={at}>{one(token as MarkedToken)}</Fragment>);

function one(token: MarkedToken): ReactNode {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "br":
    case "hr":
      return createElement(token.type);
    case "heading":
      return createElement(`h${Math.min(token.depth + 1, 6)}`, null, all(token.tokens));
    case "paragraph":
      return <p>{all(token.tokens)}</p>;
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return createElement(token.type, null, all(token.tokens));
    case "code":
      return <pre>{token.text}</pre>;
    case "codespan":
      return <code>{token.text}</code>;
    case "list":
      return token.ordered ? <ol start={token.start || 1}>{all(token.items)}</ol> : <ul>{all(token.items)}</ul>;
    case "list_item":
      return (
        <li>
          {token.task && (token.checked ? "☑ " : "☐ ")}
          {all(token.tokens)}
        </li>
      );
    case "link":
      return link(token.href, all(token.tokens));
    case "image":
      // Showing it would be a request to another host.
      return link(token.href, token.text || token.href);
    case "table":
      return (
        <table>
          <tbody>
            {[token.header, ...token.rows].map((cells, row) => (
              <tr key={row}>{cells.map((cell, key) => createElement(row ? "td" : "th", { key }, all(cell.tokens)))}</tr>
            ))}
          </tbody>
        </table>
      );
    case "text":
      return token.tokens ? all(token.tokens) : unescaped(token.text);
    case "escape":
    case "html":
      return token.text;
  }
}

/** A docstring is indented as its code is, which Markdown would take for a code block. */
function dedent(text: string) {
  const [first = "", ...rest] = text.split(/\r?\n/);
  const margin = rest.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), Infinity);
  return [first.trimStart(), ...rest.map((line) => line.slice(margin))].join("\n");
}

/** Markdown as React elements. HTML in it is shown as the text that it is. */
export function Markdown({ text }: { text: string }) {
  return <div className="prose">{useMemo(() => all(lexer(dedent(text))), [text])}</div>;
}
