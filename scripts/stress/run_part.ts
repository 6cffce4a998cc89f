import { PARTS } from "./parts.ts";

const DEADLINE_MINUTES = 240;

const [name = "", round = ""] = Deno.args;
const deadline = setTimeout(() => {
  throw new Error(`${name} has not ended after ${DEADLINE_MINUTES} minutes.`);
}, DEADLINE_MINUTES * 60_000);
const part = await PARTS[name]?.();
console.log(`${name}: ${await part?.stress(JSON.parse(round))}`);
clearTimeout(deadline);
