import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";

/** What the loader reads: from beside itself, or from the assets of a single executable. */
export const PARTS = ["plugin.js", "plugin.bytecode"] as const;

const LOADER = `const sea = require("node:sea");
const read = (name) =>
  sea.isSea() ? Buffer.from(sea.getRawAsset(name)) : require("node:fs").readFileSync(require("node:path").join(__dirname, name));
const script = new (require("node:vm").Script)(read("${PARTS[0]}").toString(), { cachedData: read("${PARTS[1]}") });
script.runInThisContext()(require, __filename);
`;

/**
 * Writes a CommonJS bundle with V8's bytecode for all of it, as compiling is much of a short run, and `main.cjs` to load
 * them. Another version of Node rejects the bytecode and compiles the source as usual.
 */
export function writePrecompiled(code: string, directory: string): void {
  const source = `(function (require, __filename) {${code}\n})`;
  // V8 otherwise leaves each function to be compiled when it is first called.
  setFlagsFromString("--no-lazy");
  const script = new Script(source);
  setFlagsFromString("--lazy");
  writeFileSync(join(directory, PARTS[0]), source);
  writeFileSync(join(directory, PARTS[1]), script.createCachedData());
  writeFileSync(join(directory, "main.cjs"), LOADER);
}
