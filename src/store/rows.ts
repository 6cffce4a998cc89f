import type { Value } from "./store.ts";

/** Turns a table's records into rows and back. The `json` fields are stored as JSON text. */
export function rowsOf<Shape>(
  json: string[],
): { encode(fields: object): Record<string, Value>; decode(row: Record<string, unknown>): Shape } {
  return {
    encode: (fields) =>
      Object.fromEntries(
        Object.entries(fields).filter(([, value]) => value !== undefined).map(([name, value]) => {
          return [name, value !== null && json.includes(name) ? JSON.stringify(value) : value];
        }),
      ),
    decode(row) {
      for (const name of json) row[name] = JSON.parse(row[name] as string | null ?? "null");
      return { ...row } as Shape;
    },
  };
}
