// Small components that several sections use.
import type { ComponentChildren, VNode } from "preact";
import { commandText } from "../terminal/shell.ts";
import type { RowStatus } from "../view/rows.ts";

/** A severity has a shape and a word as well as a colour. */
const SYMBOLS: Record<RowStatus, string> = {
  error: "✕",
  warning: "▲",
  info: "●",
  accepted: "○",
  ok: "✓",
  partial: "◐",
};

export function StatusSymbol({ status }: { readonly status: RowStatus }): VNode {
  return <span aria-hidden="true">{SYMBOLS[status]} </span>;
}

export function Badge({ status }: { readonly status: RowStatus }): VNode {
  return (
    <span class={`badge ${status}`}>
      <StatusSymbol status={status} />
      {status}
    </span>
  );
}

export function Commands({ commands }: { readonly commands: readonly (readonly string[])[] }): VNode | null {
  return commands.length > 0 ? <pre>{commands.map(commandText).join("\n")}</pre> : null;
}

export function Sentences({ sentences }: { readonly sentences: readonly string[] }): VNode | null {
  if (sentences.length === 0) return null;
  return (
    <ul>
      {sentences.map((sentence) => (
        <li>{sentence}</li>
      ))}
    </ul>
  );
}

interface TableProps {
  readonly header: readonly string[];
  readonly rows: readonly (readonly ComponentChildren[])[];
}

export function Table({ header, rows }: TableProps): VNode {
  return (
    <table>
      <thead>
        <tr>
          {header.map((title) => (
            <th scope="col">{title}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((cells) => (
          <tr>
            {cells.map((cell) => (
              <td>{cell}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
