import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import pLimit from "p-limit";

interface Metadata {
  readonly name: string;
  readonly namespace?: string;
  readonly managedFields?: readonly { readonly manager: string }[];
}

/** The resources that tests create on a shared control plane, by API. Namespaces are removed after these. */
const RESOURCES_OF_TESTS = {
  "/api/v1": ["pods", "services", "endpoints", "configmaps", "events", "nodes"],
  "/apis/discovery.k8s.io/v1": ["endpointslices"],
  "/apis/networking.k8s.io/v1": ["networkpolicies"],
  "/apis/rbac.authorization.k8s.io/v1": ["rolebindings", "clusterrolebindings", "roles", "clusterroles"],
};
const DELETIONS_AT_ONCE = 8;

/**
 * Sends requests to a test apiserver on loopback, as the user `admin`. This prepares and clears up much faster than
 * kubectl, which takes a process for each command and deletes only five objects a second.
 */
export class Api {
  readonly #server: string;
  readonly #certificateFile: string;
  // The timeout closes an idle connection long before the apiserver would, so that no request meets one that is closing.
  readonly #agent = new https.Agent({ keepAlive: true, timeout: 5000 });

  constructor(server: string, certificateFile: string) {
    this.#server = server;
    this.#certificateFile = certificateFile;
  }

  /** Gives the body of the answer, and throws if the apiserver refuses. A PATCH is a JSON merge patch. */
  async request(method: string, path: string, body?: object): Promise<string> {
    const headers = {
      Authorization: "Bearer admin-token",
      "Content-Type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
      "User-Agent": "test-set-up",
    };
    const options = { method, headers, agent: this.#agent, ca: readFileSync(this.#certificateFile) };
    const request = https.request(this.#server + path, options).end(body && JSON.stringify(body));
    const [response] = (await once(request, "response")) as [IncomingMessage];
    const answer = await text(response);
    const status = response.statusCode ?? 0;
    if (status >= 300) throw new Error(`${method} ${path} was answered with ${status}: ${answer}`);
    return answer;
  }

  /** Deletes without a grace period, as there is no kubelet to confirm that a pod has stopped. */
  async delete(paths: readonly string[]): Promise<void> {
    await pLimit(DELETIONS_AT_ONCE).map(paths, (path) => this.request("DELETE", `${path}?gracePeriodSeconds=0`));
  }

  /** Leaves only the objects that the apiserver created itself. */
  async deleteObjectsOfTests(): Promise<void> {
    for (const [api, resources] of Object.entries(RESOURCES_OF_TESTS)) {
      for (const resource of resources) {
        const objects = await this.#objectsOfTests(`${api}/${resource}`);
        const paths = objects.map(({ namespace, name }) =>
          namespace ? `${api}/namespaces/${namespace}/${resource}/${name}` : `${api}/${resource}/${name}`,
        );
        await this.delete(paths);
      }
    }
    for (const { name } of await this.#objectsOfTests("/api/v1/namespaces")) await this.#deleteNamespace(name);
  }

  async #objectsOfTests(collection: string): Promise<Metadata[]> {
    const { items } = JSON.parse(await this.request("GET", collection)) as { items: { metadata: Metadata }[] };
    return items
      .map(({ metadata }) => metadata)
      .filter(({ managedFields = [] }) => !managedFields.some(({ manager }) => manager === "kube-apiserver"));
  }

  /** No namespace controller runs, so this removes the finalizer in its place. */
  async #deleteNamespace(name: string): Promise<void> {
    const path = `/api/v1/namespaces/${name}`;
    const terminating = JSON.parse(await this.request("DELETE", path)) as object;
    await this.request("PUT", `${path}/finalize`, { ...terminating, spec: { finalizers: [] } });
  }
}
