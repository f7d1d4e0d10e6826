import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";

const SOURCE_FILE = "plugin.js";
const BYTECODE_FILE = "plugin.bytecode";

export const LOADER_FILE = "main.cjs";
/** The files that the loader reads from the executable. */
export const ASSETS = [SOURCE_FILE, BYTECODE_FILE] as const;

const LOADER = `const { getRawAsset } = require("node:sea");
const { Script } = require("node:vm");
const read = (name) => Buffer.from(getRawAsset(name));
const script = new Script(read("${SOURCE_FILE}").toString(), { cachedData: read("${BYTECODE_FILE}") });
script.runInThisContext()(require, __filename);
`;

/**
 * Writes a CommonJS bundle, V8's bytecode for it, and a loader for both. Compiling takes much of a short run, and Node's
 * own `useCodeCache` covers only the top level of a script.
 *
 * This is only for the single executable, where the bytecode cannot be parted from its source or from the Node that
 * made it. V8 hardly checks bytecode: it ignores an edit of the source that keeps its length, and crashes on damage.
 */
export function writePrecompiled(code: string, directory: string): void {
  const source = `(function (require, __filename) {${code}\n})`;
  // V8 otherwise leaves each function to be compiled when it is first called.
  setFlagsFromString("--no-lazy");
  const script = new Script(source);
  setFlagsFromString("--lazy");
  writeFileSync(join(directory, SOURCE_FILE), source);
  writeFileSync(join(directory, BYTECODE_FILE), script.createCachedData());
  writeFileSync(join(directory, LOADER_FILE), LOADER);
}
