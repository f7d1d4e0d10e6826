import type { Shape } from "./shape.ts";

/** The names of the fields of `T`, at any depth, that the API's own type `Api` does not have. */
type UnknownFields<T, Api> = T extends readonly (infer Item)[]
  ? Api extends readonly (infer ApiItem)[]
    ? UnknownFields<Item, ApiItem>
    : "a list where the API has none"
  : T extends object
    ? string extends keyof T
      ? never
      : { [K in keyof T]-?: K extends keyof Api ? UnknownFields<T[K], NonNullable<Api[K]>> : K }[keyof T]
    : never;

type Checked<T, Api> = [UnknownFields<T, Api>] extends [never] ? unknown : { unknownField: UnknownFields<T, Api> };

/**
 * Has the compiler compare a shape with the type that @kubernetes/client-node has for the kind. A misspelt field would
 * otherwise be read as unset on every object. It does nothing when the program runs.
 */
export function fieldsOf<Api>(): <T>(shape: Shape<T> & Checked<NoInfer<T>, Api>) => Shape<T> {
  return (shape) => shape;
}
