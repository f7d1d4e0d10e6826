import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext, Script } from "node:vm";

/** What the loader reads: from beside itself, or from the assets of a single executable. */
export const PARTS = ["plugin.js", "plugin.bytecode"] as const;

/**
 * V8 checks only its own version, which releases of Node with different patches share, and crashes on their bytecode.
 * The size tells builds of one release apart.
 */
const NODE_BUILD = "[process.version, process.platform, process.arch, statSync(process.execPath).size].join()";

const loader = (compiledBy: string): string => `const sea = require("node:sea");
const { readFileSync, statSync } = require("node:fs");
const read = (name) =>
  sea.isSea() ? Buffer.from(sea.getRawAsset(name)) : readFileSync(require("node:path").join(__dirname, name));
const cachedData = sea.isSea() || ${NODE_BUILD} === ${JSON.stringify(compiledBy)} ? read("${PARTS[1]}") : undefined;
new (require("node:vm").Script)(read("${PARTS[0]}").toString(), { cachedData }).runInThisContext()(require, __filename);
`;

/**
 * Writes a CommonJS bundle with V8's bytecode for all of it, as compiling is much of a short run, and `main.cjs` to load
 * them. Any other build of Node compiles the source as usual.
 */
export function writePrecompiled(code: string, directory: string): void {
  const source = `(function (require, __filename) {${code}\n})`;
  // V8 otherwise leaves each function to be compiled when it is first called.
  setFlagsFromString("--no-lazy");
  const script = new Script(source);
  setFlagsFromString("--lazy");
  writeFileSync(join(directory, PARTS[0]), source);
  writeFileSync(join(directory, PARTS[1]), script.createCachedData());
  writeFileSync(join(directory, "main.cjs"), loader(String(runInNewContext(NODE_BUILD, { process, statSync }))));
}
