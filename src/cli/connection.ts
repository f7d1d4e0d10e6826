import type { Overrides } from "../sources/kubeconfig/target.ts";
import { indexBy } from "../util/collections.ts";
import type { ClusterOptions } from "./flags/source.ts";

/** The settings that take the place of the kubeconfig's. */
export function connectionOverrides(options: ClusterOptions): Overrides {
  const extras = indexBy(options["as-user-extra"], ([key]) => [key]);
  return {
    kubeconfig: options.kubeconfig,
    kuberc: options.kuberc,
    context: options.context,
    clusterName: options.cluster,
    userName: options.user,
    cluster: withoutUnset({
      server: options.server,
      "tls-server-name": options["tls-server-name"],
      "certificate-authority": options["certificate-authority"],
      "insecure-skip-tls-verify": options["insecure-skip-tls-verify"]?.value,
      "disable-compression": options["disable-compression"],
    }),
    user: withoutUnset({
      "client-certificate": options["client-certificate"],
      "client-key": options["client-key"],
      token: options.token,
      username: options.username,
      password: options.password,
      as: options.as,
      "as-uid": options["as-uid"],
      "as-groups": options["as-group"].length > 0 ? options["as-group"] : undefined,
      "as-user-extra": Object.fromEntries([...extras].map(([key, pairs]) => [key, pairs.map(([, value]) => value)])),
    }),
  };
}

/** As in kubectl, a switch that is off counts as unset, and so leaves the kubeconfig's setting alone. */
function withoutUnset<T extends object>(settings: T): Partial<T> {
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value)) as Partial<T>;
}

/** The flags that a suggested kubectl command needs in order to reach the same cluster. Secrets are left out. */
export function kubectlFlags(options: ClusterOptions): string[] {
  const single = {
    kubeconfig: options.kubeconfig,
    kuberc: options.kuberc,
    context: options.context,
    cluster: options.cluster,
    user: options.user,
    server: options.server === undefined ? undefined : withoutCredentials(options.server),
    "tls-server-name": options["tls-server-name"],
    "insecure-skip-tls-verify": options["insecure-skip-tls-verify"]?.text,
    "certificate-authority": options["certificate-authority"],
    "client-certificate": options["client-certificate"],
    "client-key": options["client-key"],
    as: options.as,
    "as-uid": options["as-uid"],
  };
  return [
    ...Object.entries(single).flatMap(([name, value]) => (value === undefined ? [] : `--${name}=${value}`)),
    ...options["as-group"].map((group) => `--as-group=${group}`),
    ...options["as-user-extra"].map(([key, value]) => `--as-user-extra=${key}=${value}`),
  ];
}

/** Leaves out the user, the password, the query and the fragment. Undefined if those cannot be told from the rest. */
function withoutCredentials(server: string): string | undefined {
  if (!/[@?#]/.test(server)) return server;
  const hasScheme = server.includes("://");
  const address = hasScheme ? server : `http://${server}`;
  if (!URL.canParse(address)) return undefined;
  const { protocol, host, pathname } = new URL(address);
  return `${hasScheme ? `${protocol}//` : ""}${host}${pathname.replace(/\/$/, "")}`;
}
