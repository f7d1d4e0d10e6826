import { VERSION } from "../../src/util/version.ts";

/** In Go's names, as krew selects by them. */
export interface Platform {
  readonly os: string;
  readonly arch: string;
}

export const PROGRAM = "kubectl-network-inspect";

export function thisPlatform(): Platform {
  return {
    os: process.platform === "win32" ? "windows" : process.platform,
    arch: process.arch === "x64" ? "amd64" : process.arch,
  };
}

export function executableName({ os }: Platform): string {
  return os === "windows" ? `${PROGRAM}.exe` : PROGRAM;
}

export function archiveName({ os, arch }: Platform): string {
  return `${PROGRAM}_${VERSION}_${os}_${arch}.${os === "windows" ? "zip" : "tar.gz"}`;
}
