import assert from "node:assert/strict";
import { test } from "node:test";
import { indent, membersOf, withRaw } from "../src/lib/json";
import { answerOf, confOf, kindOf, paramsIn } from "../src/lib/params";

const described = (value: string, schema = "{}") => `{"value":${value},"description":null,"schema":${schema}}`;
const paramsOf = (members: string) => paramsIn(`{"dag_id":"d","params":{${members}}}`);

test("JSON keeps its numbers, its order and the brackets in its strings", () => {
  const text = String.raw`{"2": 1.0, "1": 1180591620717411303424, "s": "a,\"}]: b", "e": {}, "l": [[], 1e3]}`;
  assert.deepEqual(
    [...membersOf(text)],
    [
      ["2", "1.0"],
      ["1", "1180591620717411303424"],
      ["s", String.raw`"a,\"}]: b"`],
      ["e", "{}"],
      ["l", "[[],1e3]"],
    ],
  );
  assert.deepEqual(membersOf(indent(text)), membersOf(text));
  assert.equal(indent('{"a":[1.0,{}]}'), '{\n  "a": [\n    1.0,\n    {}\n  ]\n}');
  assert.equal(indent("not, json"), "not, json");
  assert.equal(withRaw({ id: "x" }, { conf: '{"n":1.0}' }), '{"id":"x","conf":{"n":1.0}}');
});

test("a param's field follows its schema, or else its default", () => {
  const cases: [string, string, string][] = [
    ["3", '{"type":"integer"}', "number"],
    ["null", '{"type":["null","number"]}', "number"],
    ["1.5", "{}", "number"],
    ['"12"', "{}", "text"],
    ["null", "{}", "text"],
    ["true", "{}", "switch"],
    ["null", '{"type":["boolean","null"]}', "choice"],
    ['"a"', '{"enum":["a","b"]}', "choice"],
    ["[1]", "{}", "json"],
    ["1", '{"type":["integer","string"]}', "json"],
  ];
  for (const [value, schema, kind] of cases) {
    assert.deepEqual(paramsOf(`"p":${described(value, schema)}`).map(kindOf), [kind], `${value} ${schema}`);
  }
});

test("an untouched form sends the defaults exactly, but none that is unknown or masked", () => {
  const params = paramsOf(
    `"f":${described("1.0")},"big":${described("9007199254740993")},"day":${described("null")},"key":${described('"***"')}`,
  );
  assert.equal(confOf(params, new Map()), '{"f":1.0,"big":9007199254740993}');
  assert.equal(
    confOf(params, new Map([["key", "007"]]), new Map([["f", "2"]])),
    '{"f":2,"big":9007199254740993,"key":"007"}',
  );
});

test("an entry that can't be a value is refused by name", () => {
  const params = paramsOf(
    `"n":${described("1")},"l":${described("[]")},"o":${described("1", '{"type":["integer","null"]}')}`,
  );
  assert.throws(() => confOf(params, new Map([["n", "1,5"]])), /n must be a number/);
  assert.throws(() => confOf(params, new Map([["n", ""]])), /n needs a value/);
  assert.throws(() => confOf(params, new Map([["l", "[1,"]])), /l must be JSON/);
  assert.equal(confOf(params, new Map([["o", ""]])), '{"n":1,"l":[],"o":null}');
});

test("a masked default is left out of a conf, and sent back in an answer", () => {
  const params = paramsOf(`"url":${described('"x://u:***@h"')},"n":${described("1")}`);
  assert.deepEqual(JSON.parse(confOf(params, new Map())), { n: 1 });
  assert.deepEqual(JSON.parse(answerOf(params, new Map())), { n: 1, url: "x://u:***@h" });
  assert.deepEqual(JSON.parse(answerOf(params, new Map([["url", "y"]]))), { n: 1, url: "y" });
});
