/** The prompt holds no input that fits. The message says what is wrong with the closest object, and where it is. */
export class ParseError extends Error {
  override readonly name = "ParseError";
}

export const PARSE_LIMITS = {
  /** Characters in a prompt. */
  length: 16_000_000,
  /** Objects and arrays inside one another. */
  depth: 100,
} as const;
