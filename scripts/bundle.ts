import { mkdirSync } from "node:fs";
import { build, type Metafile, type Plugin } from "esbuild";
import { writePrecompiled } from "./precompile.ts";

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
 * Bundles the plugin into one CommonJS file, which starts faster than modules and is what a single executable takes.
 * What the source imports late, such as the Kubernetes client, is still only evaluated then. Any warning is a failure.
 */
export async function bundle(directory: string): Promise<Metafile> {
  const { metafile, outputFiles, warnings } = await build({
    entryPoints: ["src/cli/main.ts"],
    format: "cjs",
    // yargs wants to know where it is.
    // ws would look for optional native packages, which a single executable answers with a warning.
    define: {
      "import.meta.url": "bundleURL",
      "process.env.WS_NO_BUFFER_UTIL": "true",
      "process.env.WS_NO_UTF_8_VALIDATE": "true",
    },
    banner: { js: '"use strict"; const bundleURL = require("node:url").pathToFileURL(__filename).href;' },
    bundle: true,
    platform: "node",
    target: "node20.19",
    minify: true,
    legalComments: "none",
    // Later versions, which yargs and wrap-ansi ask for, load Unicode tables as they are imported.
    alias: { "string-width": "string-width" },
    plugins: [leaveOutUnused, silenceDebug],
    logLevel: "warning",
    metafile: true,
    write: false,
  });
  if (warnings.length > 0) throw new Error("esbuild gave warnings");
  mkdirSync(directory, { recursive: true });
  writePrecompiled(outputFiles.map(({ text }) => text).join(""), directory);
  return metafile;
}
