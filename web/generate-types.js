// Reads the OpenAPI description on standard input, and prints src/api/replies.ts: the type of each reply that
// src/api/types.ts names as Replies["OPERATION_ID"]. tests/e2e/test_ui_types.py runs it.
import { readFileSync } from "node:fs";
import { stdin, stdout } from "node:process";
import { json } from "node:stream/consumers";
import openapiTS, { astToString } from "openapi-typescript";
import { format, resolveConfig } from "prettier";

const { openapi, info, paths } = await json(stdin);
const operations = Object.values(paths).flatMap(Object.values);
const wanted = [...readFileSync("src/api/types.ts", "utf8").matchAll(/Replies\["(\w+)"\]/g)].map(([, id]) => id);

function replyOf(id) {
  const responses = operations.find(({ operationId }) => operationId === id)?.responses;
  const schema = responses?.[200]?.content?.["application/json"].schema;
  if (!schema) throw new Error(`No route named ${id} describes its reply.`);
  return schema;
}

const schemas = Object.fromEntries(wanted.sort().map((id) => [id, replyOf(id)]));
const nodes = await openapiTS({ openapi, info, components: { schemas } }, { emptyObjectsUnknown: true });
const source = `// Generated from /openapi.json. Do not edit: docs/development.md says how to generate it again.
${astToString(nodes.filter((node) => node.name?.text === "components"))}`;
stdout.write(await format(source, { ...(await resolveConfig("src/api/replies.ts")), parser: "typescript" }));
