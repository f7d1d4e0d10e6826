import { mkdirSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { basename, join, relative } from "node:path";
import { build, type BuildOptions, type Metafile, type OutputFile, type Plugin, transform } from "esbuild";

/**
 * What client-node imports for features that the plugin never calls: its generated API, fetch, its proxy agents and the
 * token refresh of the auth-providers. They would be most of the start-up time, and node-fetch makes Node print
 * warnings. Each is replaced by exports that throw.
 */
const UNUSED_BY_PLUGIN = new Map([
  ["./gen/index.js", ["createConfiguration", "ServerConfiguration"]],
  ["node-fetch", ["Headers"]],
  ["jsonpath-plus", ["JSONPath"]],
  ["hpagent", ["HttpProxyAgent", "HttpsProxyAgent"]],
  ["socks-proxy-agent", ["SocksProxyAgent"]],
  ["openid-client", ["discovery", "refreshTokenGrant"]],
]);

const leaveOutUnused: Plugin = {
  name: "leave-out-unused",
  setup(bundler) {
    bundler.onResolve({ filter: /./ }, ({ path, importer }) => {
      const isUnused = UNUSED_BY_PLUGIN.has(path) && /@kubernetes[\\/]client-node[\\/]/.test(importer);
      return isUnused ? { path, namespace: "left-out" } : undefined;
    });
    bundler.onLoad({ filter: /./, namespace: "left-out" }, ({ path }) => {
      const names = UNUSED_BY_PLUGIN.get(path) ?? [];
      const stubs = names.map((name) => `export function ${name}() { throw new Error("${name} is not bundled"); }`);
      return { contents: stubs.join("\n") };
    });
  },
};

/** With DEBUG set for some other program, the proxy agents would log their passwords. */
const silenceDebug: Plugin = {
  name: "silence-debug",
  setup(bundler) {
    bundler.onResolve({ filter: /^debug$/ }, ({ path }) => ({ path, namespace: "silenced" }));
    bundler.onLoad({ filter: /./, namespace: "silenced" }, () => ({ contents: "module.exports = () => () => {};" }));
  },
};

/**
 * When esbuild makes a chunk of a CommonJS package, it gives it only a default export. So a package that the source
 * imports late is reached through a module that exports by name all that Node finds in it.
 */
const keepNamedExports: Plugin = {
  name: "keep-named-exports",
  setup(bundler) {
    bundler.onResolve({ filter: /^[^.]/ }, ({ path, kind, importer }) => {
      const isLatePackage = kind === "dynamic-import" && !isBuiltin(path) && !importer.includes("node_modules");
      return isLatePackage ? { path, namespace: "named-exports" } : undefined;
    });
    bundler.onLoad({ filter: /./, namespace: "named-exports" }, async ({ path }) => {
      const names = Object.keys((await import(path)) as object).filter((name) => /^(?!__)\w+$/.test(name));
      return { contents: `export { ${names.join(", ")} } from "${path}";`, resolveDir: "." };
    });
  },
};

/**
 * esbuild makes a chunk for each set of late parts that share some code, which would cut what every run loads into dozens
 * of files. Here each late part also imports all of that code, so that it stays in one.
 */
const keepStartUpTogether: Plugin = {
  name: "keep-start-up-together",
  setup(bundler) {
    bundler.onResolve({ filter: /^\./ }, ({ path, kind, importer, resolveDir }) => {
      const isLatePart = kind === "dynamic-import" && !importer.includes("node_modules");
      return isLatePart ? { path: relative(".", join(resolveDir, path)), namespace: "late-part" } : undefined;
    });
    bundler.onLoad({ filter: /./, namespace: "late-part" }, ({ path }) => ({
      contents: `import "./src/cli/run.ts"; export * from ${JSON.stringify(`./${path}`)};`,
      resolveDir: ".",
    }));
  },
};

const TARGET = { platform: "node", target: "node20.19", minify: true } as const;

/**
 * yargs looks for its translations relative to its own file, and so would read a `locales` directory outside the
 * installation. It is told that it is installed beside the bundle, where there are none.
 */
const BANNER =
  '"use strict"; const yargsURL = new URL("node_modules/yargs/lib/platform-shims/esm.mjs", ' +
  'require("node:url").pathToFileURL(__filename)).href;';

/**
 * esbuild exports each name through two getters, in case its variable is assigned again, which no module here does. Without
 * them, a run on a large cluster takes a twentieth less time.
 */
const PLAIN_EXPORTS = "module.exports = { __esModule: true, ...module.exports };";

/** Bundles the plugin in memory. Any warning is a failure. */
async function bundle(options: BuildOptions): Promise<{ metafile: Metafile; outputFiles: OutputFile[] }> {
  const result = await build({
    ...TARGET,
    ...options,
    entryPoints: ["src/cli/main.ts"],
    bundle: true,
    define: {
      "import.meta.url": "yargsURL",
      // ws would look for optional native packages, which a single executable answers with a warning.
      "process.env.WS_NO_BUFFER_UTIL": "true",
      "process.env.WS_NO_UTF_8_VALIDATE": "true",
    },
    legalComments: "none",
    // yargs and wrap-ansi ask for versions 7 and 8, which build an Intl.Segmenter and large Unicode patterns as they are
    // imported. That adds more than a tenth to the CPU time of a short run, so they get version 4.
    alias: { "string-width": "string-width" },
    plugins: [leaveOutUnused, silenceDebug, ...(options.plugins ?? [])],
    logLevel: "warning",
    metafile: true,
    write: false,
  });
  if (result.warnings.length > 0) throw new Error("esbuild gave warnings");
  return result;
}

/** The whole plugin as one CommonJS script, which is what a single executable takes. */
export async function bundleAsOneScript(): Promise<{ code: string; metafile: Metafile }> {
  const { metafile, outputFiles } = await bundle({ format: "cjs", banner: { js: BANNER } });
  return { code: outputFiles.map(({ text }) => text).join(""), metafile };
}

/**
 * Writes `main.cjs`, and a chunk for each part that the source imports late, such as the Kubernetes client. Node then
 * parses only what a run needs. esbuild can split only ES modules, but Node starts CommonJS faster, so each file is
 * converted afterwards.
 */
export async function writeChunks(directory: string): Promise<Metafile> {
  const { metafile, outputFiles } = await bundle({
    format: "esm",
    splitting: true,
    plugins: [keepNamedExports, keepStartUpTogether],
    outdir: directory,
    outExtension: { ".js": ".cjs" },
  });
  mkdirSync(directory, { recursive: true });
  for (const { path, text } of outputFiles) {
    const { code } = await transform(text, {
      ...TARGET,
      format: "cjs",
      supported: { "dynamic-import": false },
      banner: text.includes("yargsURL") ? BANNER : '"use strict";',
      footer: PLAIN_EXPORTS,
    });
    writeFileSync(join(directory, basename(path)), code);
  }
  return metafile;
}
