import { messageOf } from "../../../model/errors.ts";

/** `warn`: something cannot be used, but friday-dev works. Unless `ok`, the detail ends with the fix. */
export interface Check {
  name: string;
  status: "ok" | "warn" | "fail";
  detail: string;
}

type Finding = string | { warn: string };

/** Runs one check. What it throws is its failure, so that the other checks still run. */
export async function check(name: string, examine: () => Finding | Promise<Finding>): Promise<Check> {
  try {
    const found = await examine();
    return typeof found === "string"
      ? { name, status: "ok", detail: found }
      : { name, status: "warn", detail: found.warn };
  } catch (error) {
    return { name, status: "fail", detail: messageOf(error) };
  }
}
