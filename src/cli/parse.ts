import { answerParse } from "../agents/code/parse_request.ts";
import { PARSE_LIMITS, ParseError } from "../parse/error.ts";
import { readInput } from "../system/input.ts";
import { write } from "./output.ts";

/** JSON takes up to six bytes for a character of the prompt, and the schemas take some more. */
const REQUEST_BYTES = 7 * PARSE_LIMITS.length;

/** `friday-dev __parse`: answers the one request on standard input, for the Python SDK outside a run. */
export async function parseCommand(): Promise<number> {
  const request: unknown = JSON.parse(await readInput("-", REQUEST_BYTES));
  try {
    write(JSON.stringify(answerParse(request)));
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    write(JSON.stringify({ error: error.message }));
  }
  return 0;
}
