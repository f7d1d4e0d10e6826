import { build, type Metafile, type Plugin } from "esbuild";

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
 * yargs looks for its translations relative to its own file, and so would read a `locales` directory outside the
 * installation. It is told that it is installed beside the bundle, where there are none.
 */
const BANNER =
  '"use strict"; const yargsURL = new URL("node_modules/yargs/lib/platform-shims/esm.mjs", ' +
  'require("node:url").pathToFileURL(__filename)).href;';

/** The whole plugin as one CommonJS script, for an installed Node and a single executable alike. Any warning is a failure. */
export async function bundle(outfile: string): Promise<Metafile> {
  const { metafile, warnings } = await build({
    entryPoints: ["src/cli/main.ts"],
    outfile,
    bundle: true,
    platform: "node",
    target: "node20.19",
    format: "cjs",
    minify: true,
    banner: { js: BANNER },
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
    plugins: [leaveOutUnused, silenceDebug],
    logLevel: "warning",
    metafile: true,
  });
  if (warnings.length > 0) throw new Error("esbuild gave warnings");
  return metafile;
}
