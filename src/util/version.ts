import manifest from "../../package.json" with { type: "json" };

export const VERSION: string = manifest.version;

/** The formats that this release writes. sources/files/migrate.ts reads the earlier ones. */
export const SNAPSHOT_FORMAT = 2;
export const REPORT_FORMAT = 2;
