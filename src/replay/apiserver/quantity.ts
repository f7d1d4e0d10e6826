const DECIMAL_EXPONENTS = new Map(
  Object.entries({ n: -9, u: -6, m: -3, "": 0, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 }),
);
const BINARY_SUFFIXES = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/** Beyond this a quantity is out of every range anyway, and the arithmetic would take for ever. */
const MAX_EXPONENT = 1000;

/** Reads a Kubernetes Quantity, such as `10M` or `1.5Gi`, rounded away from zero to a whole number. */
export function parseQuantity(text: string): bigint | undefined {
  const [, sign, whole = "", fraction = "", suffix = ""] = /^([-+]?)(\d*)(?:\.(\d*))?(.*)$/s.exec(text) ?? [];
  const binaryPower = BINARY_SUFFIXES.indexOf(suffix) + 1;
  const stated = /^[eE][-+]?\d+$/.test(suffix) ? Number(suffix.slice(1)) : DECIMAL_EXPONENTS.get(suffix);
  if (text === "" || (stated === undefined && binaryPower === 0)) return undefined;

  const exponent = Math.max(-MAX_EXPONENT, Math.min(MAX_EXPONENT, stated ?? 0)) - fraction.length;
  const digits = BigInt(`0${whole}${fraction}`) * 1024n ** BigInt(binaryPower);
  const scale = 10n ** BigInt(Math.abs(exponent));
  const magnitude = exponent >= 0 ? digits * scale : (digits + scale - 1n) / scale;
  return sign === "-" ? -magnitude : magnitude;
}

/** Why a runtime refuses a bandwidth annotation, if it does. */
export function bandwidthFault(text: string): "unparsable" | "too small" | "too large" | undefined {
  const bitsPerSecond = parseQuantity(text);
  if (bitsPerSecond === undefined) return "unparsable";
  if (bitsPerSecond < 1000n) return "too small";
  return bitsPerSecond > 10n ** 15n ? "too large" : undefined;
}
