import assert from "node:assert/strict";
import { test } from "node:test";
import { renderToStaticMarkup } from "react-dom/server";
import { Markdown } from "../src/components/Markdown";
import { StateMark } from "../src/components/State";
import { highlight } from "../src/lib/highlight";
import { linesOf } from "../src/lib/log";
import { taskStates } from "../src/lib/states";
import { splitAtMatches } from "../src/lib/text";

const markup = (text: string) => renderToStaticMarkup(<Markdown text={text} />);

test("Markdown makes no script, no image and no link but to the web or mail", () => {
  const hostile = [
    "<script>alert(1)</script>",
    "a <img src=x onerror=alert(1)>",
    "[x](javascript:alert(1))",
    "![x](data:text/html,x)",
    "<javascript:alert(1)>",
  ];
  for (const text of hostile) assert.doesNotMatch(markup(text), /<(script|img|a)\b/, text);
  assert.match(markup("[docs](https://example.com/a)"), /<a href="https:\/\/example.com\/a"/);
});

test("an indented docstring is Markdown, not a block of code", () => {
  assert.match(
    markup("\r\n    # Title\r\n    **a** < `b & c`\r\n"),
    /<h2>Title<\/h2><p><strong>a<\/strong> &lt; <code>b &amp; c<\/code>/,
  );
});

test("no two states have the same shape", () => {
  const shapes = taskStates.map((state) => /<path[^>]*>/.exec(renderToStaticMarkup(<StateMark state={state} />))?.[0]);
  assert.equal(new Set(shapes).size, taskStates.length);
});

test("highlighting loses no character", () => {
  const source = 'x = """a\n# b"""  # 日本語\n\nif y: "#"';
  const lines = highlight(`\uFEFF${source.replaceAll("\n", "\r\n")}\r\n`, "dag.py");
  assert.equal(lines.map((tokens) => tokens.map(({ text }) => text).join("")).join("\n"), source);
  assert.deepEqual(
    lines[1]?.map(({ kind }) => kind),
    ["string", "plain", "comment"],
  );
});

test("a log's lines lose their colour codes and keep their level", () => {
  const lines = linesOf("[2024-03-05 06:00:01,250] ERROR - \x1b[31mno rows\x1b[0m\r\nplain\n");
  assert.deepEqual(
    lines.map(({ time, tone, text }) => [time, tone, text]),
    [
      ["06:00:01", "bad", "ERROR no rows"],
      [undefined, undefined, "plain"],
    ],
  );
  assert.deepEqual(splitAtMatches("a.[B]c axb", ".[b]"), ["a", ".[B]", "c axb"]);
});
