// The least that any client has to do to see every pod: fetch them as protobuf, and decompress them.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import https from "node:https";
import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { finished } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { peekToken } from "../../src/sources/live/protobuf-envelope.ts";
import type { ControlPlane } from "../../test/cluster/control-plane.ts";

async function listPods(plane: ControlPlane, query: string): Promise<Readable> {
  const headers = {
    Authorization: "Bearer admin-token",
    Accept: "application/vnd.kubernetes.protobuf",
    "Accept-Encoding": "gzip",
  };
  const request = https.get(`${plane.server}/api/v1/pods?${query}`, { headers, ca: readFileSync(plane.certificate) });
  const [response] = (await once(request, "response")) as [IncomingMessage];
  if (response.statusCode !== 200) throw new Error(`listing the pods gave ${String(response.statusCode)}`);
  return response.headers["content-encoding"] === "gzip"
    ? response.pipe(createGunzip({ chunkSize: 1 << 20 }))
    : response;
}

export async function downloadFromCache(plane: ControlPlane): Promise<void> {
  await finished((await listPods(plane, "resourceVersion=0")).resume());
}

/** One consistent pass, in pages of the size that kubectl asks for. */
export async function downloadInPages(plane: ControlPlane): Promise<void> {
  let token: string | undefined = "";
  while (token !== undefined) {
    token = peekToken(await buffer(await listPods(plane, `limit=500&continue=${encodeURIComponent(token)}`)));
  }
}
