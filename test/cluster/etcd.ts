import { resourceOfType } from "../../src/resources/index.ts";

export interface Storable {
  readonly apiVersion?: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace?: string };
}

/** Where the apiserver keeps each kind, if not under its plural. */
const FOLDERS: Partial<Record<string, string>> = {
  Node: "minions",
  Service: "services/specs",
  IPAddress: "ipaddresses",
  Ingress: "ingress",
  IngressClass: "ingressclasses",
  NetworkPolicy: "networkpolicies",
};
const WRITES_PER_TRANSACTION = 100;

const base64 = (value: string): string => Buffer.from(value).toString("base64");

/** Custom resources are kept under their group. */
function folderOf({ apiVersion = "", kind }: Storable): string {
  const resource = resourceOfType(kind, apiVersion.split("/")[0]);
  return resource?.isAddOn ? `${resource.group}/${resource.apiName}` : (FOLDERS[kind] ?? `${kind.toLowerCase()}s`);
}

/** A test cluster's etcd on loopback, through its JSON gateway. */
export class Etcd {
  readonly url: string;

  constructor(url: string) {
    this.url = url;
  }

  /** Stores objects without the apiserver's validation. They go in as JSON, which the apiserver can read too. */
  async store(objects: Iterable<Storable>): Promise<void> {
    const writes: object[] = [];
    for (const object of objects) {
      const { metadata } = object;
      const key = ["/registry", folderOf(object), metadata.namespace, metadata.name].filter(Boolean).join("/");
      writes.push({ requestPut: { key: base64(key), value: base64(JSON.stringify(object)) } });
      if (writes.length === WRITES_PER_TRANSACTION) await this.#call("txn", { success: writes.splice(0) });
    }
    await this.#call("txn", { success: writes });
  }

  /** Forgets all earlier revisions, which expires every continue token. */
  async compact(): Promise<void> {
    // The write makes a revision that is later than that of any token.
    const { header } = (await this.#call("put", { key: base64("compacted") })) as { header: { revision: string } };
    await this.#call("compaction", { revision: header.revision, physical: true });
  }

  async #call(method: string, request: object): Promise<unknown> {
    const reply = await fetch(`${this.url}/v3/kv/${method}`, { method: "POST", body: JSON.stringify(request) });
    if (!reply.ok) throw new Error(`etcd refused a ${method}: ${await reply.text()}`);
    return reply.json();
  }
}
