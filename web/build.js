// Bundles the portal into dist/, and writes the same files as C++ for otiumd: dist/portal_files.cpp.

import { build } from "esbuild";
import { createHash } from "node:crypto";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { basename, extname } from "node:path";

const contentTypes = {
  ".css": "text/css; charset=utf-8",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
  ".woff2": "font/woff2",
};

const { outputFiles } = await build({
  entryPoints: ["src/index.html", "src/icon.svg", "src/portal.tsx"],
  loader: { ".html": "copy", ".svg": "copy", ".woff2": "file" },
  assetNames: "[name]",
  outdir: "dist",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  write: false,
});

function entry({ path, contents }) {
  const etag = `"${createHash("sha256").update(contents).digest("hex").slice(0, 16)}"`;
  const fields = [basename(path), contentTypes[extname(path)], etag].map((text) => JSON.stringify(text));
  const bytes = Array.from(contents, (byte) => `\\${byte.toString(8)}`).join("");
  return `      {${fields.join(", ")}, {"${bytes}", ${contents.length}}},`;
}

const source = `// Written by web/build.js.
#include "api/portal_files.h"

std::span<const otium::api::PortalFile> otium::api::portal_files() {
  static constexpr PortalFile files[] = {
${outputFiles.map(entry).join("\n")}
  };
  return files;
}
`;

await rm("dist", { recursive: true, force: true });
await mkdir("dist");
await Promise.all(outputFiles.map(({ path, contents }) => writeFile(path, contents)));
await writeFile("dist/portal_files.cpp", source);
