import type { Expectation, Failure } from "./classify.ts";

/** "fail" ends the run with an error, "note" names the file in the report, and "skip" passes over it in silence. */
export type Action = "fail" | "note" | "skip";

/** What to do about a file from which no object could be read. */
// prettier-ignore
export const ON_FAILURE: Readonly<Record<Expectation, Readonly<Record<Failure, Action>>>> = {
  //                            empty   null    not         other   quoted   damaged  malformed
  //                                            structured  data    objects  objects  list
  "named by the user":      row("fail", "fail", "fail",     "fail", "fail",  "fail",  "fail"),
  "in a must-gather":       row("fail", "fail", "fail",     "fail", "fail",  "fail",  "fail"),
  "in a support bundle":    row("note", "skip", "fail",     "fail", "fail",  "fail",  "fail"),
  "named after a resource": row("note", "skip", "fail",     "fail", "fail",  "fail",  "fail"),
  "suggested by its name":  row("note", "skip", "note",     "skip", "fail",  "fail",  "fail"),
  "stray":                  row("skip", "skip", "skip",     "skip", "note",  "fail",  "fail"),
  "evidence only":          row("skip", "skip", "skip",     "skip", "note",  "note",  "note"),
  "unused, but suggested":  row("note", "skip", "note",     "skip", "note",  "note",  "skip"),
  "unused":                 row("skip", "skip", "skip",     "skip", "skip",  "skip",  "skip"),
};

function row(...actions: [Action, Action, Action, Action, Action, Action, Action]): Record<Failure, Action> {
  return {
    empty: actions[0],
    null: actions[1],
    "not structured": actions[2],
    "other data": actions[3],
    "quoted objects": actions[4],
    "damaged objects": actions[5],
    "malformed list": actions[6],
  };
}
