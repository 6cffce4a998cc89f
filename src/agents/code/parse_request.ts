import * as z from "zod";
import { search } from "../../parse/search.ts";
import { ANY_OBJECT, operationTarget, schemaTarget } from "../../parse/targets.ts";

/** The part of JSON Schema in which Python describes its types. It has nothing that takes long to check. */
const Shape = z.object({
  type: z.enum(["string", "integer", "number", "boolean", "null", "array", "object"]).optional(),
  enum: z.array(z.union([z.string(), z.number(), z.boolean(), z.null()])).optional(),
  $ref: z.string().optional(),
  required: z.array(z.string()).optional(),
  get anyOf() {
    return z.array(Shape).optional();
  },
  get items() {
    return Shape.optional();
  },
  get prefixItems() {
    return z.array(Shape).optional();
  },
  get properties() {
    return z.record(z.string(), Shape).optional();
  },
  get additionalProperties() {
    return Shape.optional();
  },
});
type Shape = z.output<typeof Shape>;

const Dataclass = Shape.extend({ title: z.string(), $defs: z.record(z.string(), Shape).default({}) });

const Request = z.object({
  prompt: z.string(),
  schema: Dataclass.optional(),
  operations: z.record(z.string(), Dataclass).optional(),
});

const SCALARS = {
  string: z.string(),
  // Of any size: Python reads the number from the text, so nothing is rounded.
  integer: z.number().refine(Number.isInteger, "Invalid input: expected a whole number"),
  number: z.number(),
  boolean: z.boolean(),
  null: z.null(),
};

function toZod(shape: Shape, definitions: Record<string, Shape>): z.ZodType {
  const inner = (other: Shape = {}): z.ZodType => toZod(other, definitions);
  const { type, $ref, anyOf, prefixItems, properties, required = [] } = shape;
  if ($ref !== undefined) return z.lazy(() => inner(definitions[$ref.replace("#/$defs/", "")]));
  if (shape.enum) return z.literal(shape.enum);
  if (anyOf) {
    const [only, ...others] = anyOf.filter((option) => option.type !== "null");
    // A union would hide what is wrong inside an optional value.
    return others.length === 0 && anyOf.length === 2 ? inner(only).nullable() : z.union(anyOf.map(inner));
  }
  if (type === "array") {
    return prefixItems ? z.tuple(prefixItems.map(inner) as [z.ZodType]) : z.array(inner(shape.items));
  }
  if (type !== "object") return type === undefined ? z.unknown() : SCALARS[type];
  if (!properties) return z.record(z.string(), inner(shape.additionalProperties));
  return z.object(Object.fromEntries(
    Object.entries(properties).map(([name, field]) => [
      name,
      required.includes(name) ? inner(field) : inner(field).optional(),
    ]),
  ));
}

/** Does `parse_input` or `parse_operation` for a Python agent. Gives the text of the object that fits. */
export function answerParse(params: unknown): string {
  const { prompt, schema, operations } = Request.parse(params);
  const targetOf = (dataclass: z.output<typeof Dataclass>) =>
    schemaTarget(toZod(dataclass, dataclass.$defs), dataclass.title);
  if (!operations) return search<unknown>(prompt, schema ? targetOf(schema) : ANY_OBJECT).json;
  const targets = Object.entries(operations).map(([name, dataclass]) => [name, targetOf(dataclass)] as const);
  return search(prompt, operationTarget(new Map(targets))).json;
}
