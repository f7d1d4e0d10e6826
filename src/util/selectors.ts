/** One term of a field selector. The value is escaped, so that a name with a comma stays one name. */
export function fieldIs(field: string, value: string): string {
  return `${field}=${value.replace(/[\\,=]/g, "\\$&")}`;
}
