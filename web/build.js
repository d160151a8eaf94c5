// Writes dist/site.pack, the files that src/server/ui_files.cpp embeds: for each, a line "NAME SIZE" and its bytes.
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const { outputFiles, metafile } = await build({
  entryPoints: { app: "src/main.tsx", layout: "src/graph/worker.ts" },
  outdir: "dist",
  write: false,
  metafile: true,
  bundle: true,
  minify: true,
  // Chrome then compiles the script once, off the main thread, and not function by function as the page starts.
  banner: { js: "//# allFunctionsCalledOnLoad" },
  target: ["es2022", "chrome123", "firefox120", "safari17.5"],
  loader: { ".woff2": "file" },
  assetNames: "[name]",
  logLevel: "warning",
});

const bundled = Object.keys(metafile.inputs).flatMap((path) => path.match(/node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
const licences = [...new Set(bundled)].sort().flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => /^(un)?licen[cs]e/i.test(name))
    .map((name) => `== ${folder.replace("node_modules/", "")}\n\n${readFileSync(`${folder}/${name}`, "utf8")}\n`),
);

const files = [
  ...outputFiles.map(({ path, contents }) => [basename(path), contents]),
  ...readdirSync("public").map((name) => [name, readFileSync(`public/${name}`)]),
  ["licences.txt", Buffer.from(licences.join("\n"))],
];
files.push(
  ...files.filter(([name]) => /\.(js|css)$/.test(name)).map(([name, bytes]) => [`${name}.gz`, gzipSync(bytes)]),
);
const pack = Buffer.concat(files.flatMap(([name, bytes]) => [Buffer.from(`${name} ${bytes.length}\n`), bytes]));
mkdirSync("dist", { recursive: true });
writeFileSync("dist/stamp.h", `// ${createHash("sha256").update(pack).digest("hex")}\n`);
writeFileSync("dist/site.pack", pack);
