// The servers that a Corefile sets up, once its imports are filled in.
import { type Corefiles, type Directive, HIDDEN } from "../../resources/core/corefile.ts";
import { canonicalName } from "./names.ts";

export interface ServerBlock {
  readonly zones: readonly string[];
  readonly port: string;
  /** An import that could not be filled in stays among them. */
  readonly plugins: readonly Directive[];
}

export interface Servers {
  /** Those that take the pods' queries. */
  readonly blocks: readonly ServerBlock[];
  /** Set if there may be further blocks, in a file that is unseen or under a zone that a variable gives. */
  readonly mayHaveMore: boolean;
}

const CUSTOM_IMPORT = /(?:^|\/)custom\/\*(\.server|\.override)$/;

/** `custom` holds the files that k3s and AKS mount for their imports. */
export function serversOf(directives: readonly Directive[], custom: Corefiles): Servers {
  const withFiles = (lines: readonly Directive[]): Directive[] =>
    lines.flatMap((line) => {
      const suffix = line.name === "import" ? CUSTOM_IMPORT.exec(line.args[0] ?? "")?.[1] : undefined;
      if (suffix === undefined) return line;
      const keys = Object.keys(custom).filter((key) => key.endsWith(suffix));
      return keys.sort().flatMap((key) => custom[key]?.directives ?? []);
    });
  const top = withFiles(directives);
  const snippets = new Map(top.map(({ name, body }) => [name, body]));
  const withSnippets = (lines: readonly Directive[]): Directive[] =>
    lines.flatMap((line) => (line.name === "import" && snippets.get(`(${line.args[0] ?? ""})`)) || line);

  const servers = top.filter(({ name }) => name !== "import" && !name.startsWith("("));
  const blocks = servers.flatMap((server) => blocksOf(server, withFiles(withSnippets(server.body))));
  // A server that may not bind port 53, as on OpenShift, has the Service lead to another.
  const usual = blocks.filter(({ port }) => port === "53");
  return {
    blocks: usual.length > 0 ? usual : blocks,
    mayHaveMore: top.some(({ name, args }) => name === "import" || [name, ...args].includes(HIDDEN)),
  };
}

function blocksOf({ name, args }: Directive, plugins: readonly Directive[]): ServerBlock[] {
  // Pods do not use the encrypted transports.
  const keys = [name, ...args].flatMap(
    (key) => /^(?:dns:\/\/)?([^:]*)(?::(\d+))?$/.exec(key)?.slice(1).join(":") ?? [],
  );
  const addresses = keys.map((key) => key.split(":")).map(([zone = "", port]) => ({ zone, port: port || "53" }));
  return [...new Set(addresses.map(({ port }) => port))].map((port) => ({
    zones: addresses.filter((each) => each.port === port).map(({ zone }) => canonicalName(zone)),
    port,
    plugins,
  }));
}

/** What installers set up, for a cluster whose own Corefile is unseen. */
export function usualServers(domain: string): Servers {
  const plugins = [
    { name: "kubernetes", args: [domain], body: [{ name: "pods", args: ["insecure"], body: [] }] },
    { name: "forward", args: [".", "/etc/resolv.conf"], body: [] },
  ];
  return { blocks: [{ zones: [""], port: "53", plugins }], mayHaveMore: false };
}

export function pluginsNamed({ plugins }: ServerBlock, ...names: string[]): Directive[] {
  return plugins.filter(({ name }) => names.includes(name));
}

/** A plugin that names no zones has those of its server. */
export function zonesOf(args: readonly string[], block: ServerBlock): readonly string[] {
  return args.length > 0 ? args.map(canonicalName) : block.zones;
}
