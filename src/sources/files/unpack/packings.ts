/** A way in which files are compressed or archived. */
export type Packing =
  | { readonly name: "gzip" | "tar" | "zip"; readonly unpackWith?: undefined }
  // The plugin cannot read these. `unpackWith` is the command that can.
  | { readonly name: string; readonly unpackWith: string };

/** The bytes that each packing has at a fixed place, in hexadecimal. */
const SIGNATURES: readonly (readonly [offset: number, bytes: RegExp, packing: Packing])[] = [
  [0, /^1f8b/, { name: "gzip" }],
  [0, /^504b(0304|0506|0708)/, { name: "zip" }],
  // "ustar" with the null byte that follows it, which no text has.
  [257, /^7573746172(00|202000)/, { name: "tar" }],
  [0, /^fd377a585a00/, { name: "xz", unpackWith: "xz -d" }],
  [0, /^(28b52ffd|5.2a4d18)/, { name: "zstd", unpackWith: "zstd -d" }],
  [0, /^425a683[1-9](314159|177245)/, { name: "bzip2", unpackWith: "bzip2 -d" }],
  [0, /^04224d18/, { name: "lz4", unpackWith: "lz4 -d" }],
  [0, /^5d0000.{4}ff/, { name: "lzma", unpackWith: "xz -d" }],
  [0, /^1f9d/, { name: "compress", unpackWith: "gzip -d" }],
  [0, /^377abcaf271c/, { name: "7-Zip", unpackWith: "7z x" }],
  [0, /^526172211a07/, { name: "RAR", unpackWith: "unrar x" }],
];

export function packingOf(head: Buffer): Packing | undefined {
  return SIGNATURES.find(([offset, bytes]) => bytes.test(head.toString("hex", offset, offset + 8)))?.[2];
}

/** Whether a file's name says that it is packed. */
export function hasPackedName(path: string): boolean {
  return /\.(tar|t?gz|zip|t?xz|t?zst|t?bz2|lz4|lzma|z|7z|rar|br|gpg)$/i.test(path);
}

/** A dump of a whole machine holds many packed files that are plainly not objects, such as the kernel's modules. */
export function isSystemFile(path: string): boolean {
  return /\.(ko|img|cpio|rpm|deb|jar|pp|pcap|sql|docx|xlsx|pptx)(\.\w+)?$/i.test(path);
}
