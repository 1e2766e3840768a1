import { Kind, type TSchema } from "@sinclair/typebox";
import { Errors } from "@sinclair/typebox/errors";
import { Convert } from "@sinclair/typebox/value";
import { clip } from "../domain/text.ts";
import type { Tool } from "./tool.ts";

const MAX_PROBLEMS = 5;

/** Forgives what is unambiguous, such as `"5"` for 5 or `null` for an absent argument. Otherwise throws, for the model. */
export function checkArguments(tool: Tool, raw: Record<string, unknown>): Record<string, unknown> {
  const present = Object.fromEntries(Object.entries(raw).filter(([, value]) => value !== null));
  const args = tool.repair?.(present) ?? present;
  // A plain JSON Schema belongs to an MCP server, which checks its own arguments.
  if (!(Kind in tool.parameters)) return args;

  const converted = Object.fromEntries(
    Object.entries(args).map(([name, value]) => [name, convertScalar(tool.parameters.properties?.[name], value)]),
  );
  const problems = new Map<string, string>();
  for (const { path, message, schema } of Errors(tool.parameters, converted)) {
    const name = path
      .slice(1)
      .replace(/\/(\d+)/g, "[$1]")
      .replaceAll("/", ".");
    const expected = schema.anyOf ? `expected ${shapeOf(schema)}` : message.toLowerCase();
    if (!problems.has(name)) problems.set(name, `${clip(name, 80)}: ${expected}`);
    if (problems.size === MAX_PROBLEMS) break;
  }
  if (problems.size === 0) return converted;
  throw new Error(
    `${tool.name} did not run. ${[...problems.values()].join("; ")}. Its arguments are ${shapeOf(tool.parameters)}.`,
  );
}

/** Nothing is ever turned into a string: `content: false` must not become a file's text. */
function convertScalar(schema: TSchema | undefined, value: unknown): unknown {
  const scalar = schema && ["number", "integer", "boolean"].includes(schema.type);
  return scalar && typeof value === "string" ? Convert(schema, value) : value;
}

function shapeOf(schema: TSchema): string {
  if (schema.const !== undefined) return JSON.stringify(schema.const);
  if (schema.anyOf) return schema.anyOf.map(shapeOf).join(" | ");
  if (schema.type === "array") return `[${shapeOf(schema.items)}]`;
  if (schema.type !== "object") return schema.type ?? "any";
  const fields = Object.entries<TSchema>(schema.properties ?? {}).map(
    ([name, field]) => `${name}${schema.required?.includes(name) ? "" : "?"}: ${shapeOf(field)}`,
  );
  return `{${fields.join(", ")}}`;
}
