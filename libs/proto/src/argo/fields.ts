import * as z from "zod";

// Optional fields, which is what nearly every field of an Argo CD resource is.
export const text = z.string().optional();
export const texts = z.array(z.string()).optional();
export const textMap = z.record(z.string(), z.string()).optional();
export const flag = z.boolean().optional();
export const integer = z.int().optional();
export const timestamp = z.iso.datetime({ offset: true });

export const intOrString = z.union([z.int(), z.string()]);
export const freeObject = z.record(z.string(), z.unknown());
export const nameValue = z.object({ name: z.string(), value: z.string() });

export function listOf<Item extends z.ZodType>(item: Item): z.ZodOptional<z.ZodArray<Item>> {
  return z.array(item).optional();
}

export const labelExpression = z.object({ key: z.string(), operator: z.string(), values: texts });
export const labelSelectorSchema = z.object({
  matchLabels: textMap,
  matchExpressions: listOf(labelExpression),
});
export type LabelSelector = z.infer<typeof labelSelectorSchema>;
