/** A Kubernetes release. The major version has always been 1. */
export interface Release {
  readonly minor: number;
  readonly patch?: number;
}

/** Reads `v1.21.2`, `1.21.2-eks-0389ca3`, `v1.22.5+k3s1` or `1.34`. */
export function parseRelease(text: string): Release | undefined {
  const [, minor, patch] = /^v?1\.(\d+)(?:\.(\d+))?(?:[-+_].*)?$/.exec(text) ?? [];
  if (minor === undefined) return undefined;
  return patch === undefined ? { minor: Number(minor) } : { minor: Number(minor), patch: Number(patch) };
}

/** A kubelet whose version cannot be read counts as the newest. */
export function kubeletMinor({ kubeletVersion = "" }: { readonly kubeletVersion?: string | undefined }): number {
  return parseRelease(kubeletVersion)?.minor ?? Infinity;
}
