import * as fc from "fast-check";

/** As much of JSON Schema as `tools/list` uses. */
interface Field {
  type: string;
  enum?: string[];
}

export interface Tool {
  name: string;
  inputSchema: { properties?: Record<string, Field>; required?: string[] };
}

export interface BadCall {
  name: string;
  args: unknown;
  /** A field that is wrong beyond doubt. The call must be refused, by that name. */
  wrong?: string;
}

const AWKWARD = [
  "",
  " ",
  "\0",
  "\ud800",
  "\x1b[2J",
  "--help",
  "../..",
  "'; DROP TABLE tasks; --",
  '"a" NEAR(',
  "*",
  "%",
  "__proto__",
  "constructor",
  "${HOME}",
  "1",
  "1e999",
];
const text = fc.oneof(fc.constantFrom(...AWKWARD), fc.string({ unit: "binary" }), fc.string());
const number = fc.oneof(fc.constantFrom(0, 1, 2, -1, 1.5, 2 ** 31, 2 ** 53, 1e308), fc.integer());
const anything = fc.oneof(text, number, fc.array(fc.oneof(text, number)), fc.jsonValue({ maxDepth: 2 }));

/** A value of the right type, which gets past the schema and into the handler. */
function plausible({ type, enum: choices }: Field): fc.Arbitrary<unknown> {
  if (choices) return fc.constantFrom(...choices);
  const id = fc.oneof(fc.constantFrom(1, 2), number);
  const kinds: Record<string, fc.Arbitrary<unknown>> = {
    string: text,
    integer: id,
    number,
    boolean: fc.boolean(),
    array: fc.oneof(fc.array(id, { maxLength: 3 }), fc.array(text, { maxLength: 3 })),
  };
  return kinds[type] ?? anything;
}

/** A value that no lenient reading turns into one that fits. */
function impossible({ type, enum: choices }: Field): fc.Arbitrary<unknown> {
  const nested = fc.array(fc.array(fc.record({ a: number }), { minLength: 1 }), { minLength: 1 });
  const prose = choices || ["integer", "number", "boolean"].includes(type);
  return prose ? fc.oneof(nested, fc.nat().map((count) => `${count} apples`)) : nested;
}

function callsOf({ name, inputSchema: { properties = {}, required = [] } }: Tool): fc.Arbitrary<BadCall>[] {
  const fields = Object.entries(properties);
  const record = (make: (field: Field) => fc.Arbitrary<unknown>, keys: string[]): fc.Arbitrary<object> =>
    fc.record(
      Object.fromEntries(fields.filter(([key]) => keys.includes(key)).map(([key, field]) => [key, make(field)])),
    );
  const someKeys = fc.subarray(Object.keys(properties));
  // With few optional fields, more calls reach the handler.
  const fewKeys = fc.shuffledSubarray(Object.keys(properties)).map((
    keys,
  ) => [...required, "task_id", ...keys.slice(0, 1)]);
  const whole = [
    anything,
    someKeys.chain((keys) => record(() => anything, keys)),
    ...[someKeys, fewKeys, fewKeys].map((choice) => choice.chain((keys) => record(plausible, keys))),
  ];
  const single = fields.map(([wrong, field]) =>
    impossible(field).map((value) => ({ name, args: { [wrong]: value }, wrong }))
  );
  return [
    ...whole.map((args) => args.map((args) => ({ name, args }))),
    ...single.length > 0 ? [fc.oneof(...single)] : [],
  ];
}

export function badCalls(tools: Tool[]): fc.Arbitrary<BadCall> {
  return fc.oneof(...tools.flatMap(callsOf), fc.record({ name: text, args: anything }));
}

const METHODS = [
  "initialize",
  "ping",
  "tools/list",
  "tools/call",
  "resources/list",
  "resources/read",
  "resources/subscribe",
  "prompts/get",
  "completion/complete",
  "logging/setLevel",
  "notifications/cancelled",
  "notifications/progress",
];
const envelope = fc.record({
  jsonrpc: fc.oneof({ arbitrary: fc.constant("2.0"), weight: 4 }, anything),
  id: fc.oneof(fc.nat(), anything),
  method: fc.oneof({ arbitrary: fc.constantFrom(...METHODS), weight: 4 }, anything),
  params: fc.oneof(
    anything,
    fc.dictionary(
      fc.constantFrom("name", "uri", "cursor", "arguments", "_meta", "ref", "level", "requestId"),
      anything,
    ),
  ),
}).map((message) => JSON.stringify(message));

/** One line that is not a proper JSON-RPC message. */
export const badMessages: fc.Arbitrary<string | Uint8Array> = fc.oneof(
  { arbitrary: envelope, weight: 4 },
  fc.tuple(envelope, fc.nat(60)).map(([line, length]) => line.slice(0, length)),
  fc.json(),
  fc.uint8Array(),
  fc.nat(100_000).map((depth) =>
    `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"create_task","arguments":{"title":${
      "[".repeat(depth)
    }${"]".repeat(depth)}}}}`
  ),
);
