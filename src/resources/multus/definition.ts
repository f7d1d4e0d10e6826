import { ADD_ON } from "../add-on.ts";
import { briefMetadata, identity, namespaceOf } from "../metadata.ts";
import { isRedacted } from "../redacted.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { json, notSaved } from "../shapes/modifiers.ts";
import { looseText, optionalFlag, requiredText, text } from "../shapes/scalars.ts";
import { tryParse, type Value } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";

const rangeFields = { range: text, range_start: text, range_end: text, exclude: list(requiredText) };

const pluginFields = {
  type: text,
  master: text,
  bridge: text,
  vlan: looseText,
  vlanId: looseText,
  ipam: object({
    ...rangeFields,
    type: text,
    network_name: text,
    datastore: text,
    enable_overlapping_ranges: optionalFlag,
    ipRanges: list(object(rangeFields)),
  }),
};

/** One plugin, or a list in which the first makes the interface. */
const configuration = json(object({ ...pluginFields, plugins: list(object(pluginFields)) }));

export type AttachmentPlugin = Value<ReturnType<typeof object<typeof pluginFields>>>;

export type AttachmentDefinition = ObjectOf<typeof AttachmentDefinition>;

export const AttachmentDefinition = resource({
  ...ADD_ON,
  group: "k8s.cni.cncf.io",
  versions: ["v1"],
  kind: "NetworkAttachmentDefinition",
  apiName: "network-attachment-definitions",
  isNamespaced: true,
  singular: "NetworkAttachmentDefinition",
  plural: "NetworkAttachmentDefinitions",
  // A plugin's configuration can hold credentials, so only the fields in use are saved.
  shape: object({ metadata: briefMetadata, spec: object({ config: notSaved(text) }) }),
  slim({ metadata, spec: { config = "" } }) {
    const plugin = firstPlugin(config);
    return {
      kind: "NetworkAttachmentDefinition",
      ...identity(metadata),
      namespace: namespaceOf(metadata),
      /** Absent if the configuration is malformed, or is a file on each node. */
      plugin,
      isMalformedForWhereabouts: !plugin && config.includes("whereabouts") && !isRedacted(config),
    };
  },
  amendSaved(saved, { plugin, isMalformedForWhereabouts }) {
    const config = isMalformedForWhereabouts ? "malformed, and for whereabouts" : plugin && JSON.stringify(plugin);
    return { ...saved, spec: { config } };
  },
});

function firstPlugin(config: string): AttachmentPlugin | undefined {
  const parsed = tryParse(configuration, config);
  if (!parsed) return undefined;
  const { plugins, ...only } = parsed;
  return plugins[0] ?? only;
}
