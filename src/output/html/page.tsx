// The page is made of components, which escape all text. Only the plugin's own style and script are put in as they are.
import { createHash } from "node:crypto";
import type { ComponentChildren, VNode } from "preact";
import { renderToString } from "preact-render-to-string";
import { printable } from "../terminal/escape.ts";
import type { Fact } from "../view/heading.ts";
import { SCRIPT } from "./script.ts";
import { STYLE } from "./style.ts";

export interface Section {
  readonly id: string;
  readonly title: string;
  readonly content: ComponentChildren;
}

export interface Page {
  readonly title: string;
  /** What the page is about, such as a context. */
  readonly subject: string;
  readonly facts: readonly Fact[];
  readonly sections: readonly Section[];
}

/** Characters that would hide or reorder text are shown as escapes, as in a terminal. */
export function markup(node: VNode): string {
  return renderToString(node).replace(/[^\n]+/g, printable);
}

export function renderPage(page: Page): string {
  return `<!doctype html>\n${markup(<Document {...page} />)}\n`;
}

/** The browser then refuses every request, and any style or script but these two. */
function contentPolicy(): string {
  const hashOf = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  return `default-src 'none'; img-src data:; style-src ${hashOf(STYLE)}; script-src ${hashOf(SCRIPT)}; base-uri 'none'; form-action 'none'`;
}

function Document({ title, subject, facts, sections }: Page): VNode {
  return (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content={contentPolicy()} />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${title}: ${subject}`}</title>
        {/* Without an icon of its own, a browser would ask the server for one. */}
        <link rel="icon" href="data:," />
        <style dangerouslySetInnerHTML={{ __html: STYLE }} />
      </head>
      <body>
        <header>
          <h1>{title}</h1>
          <nav aria-label="Sections">
            {sections.map(({ id, title }) => (
              <a href={`#${id}`}>{title}</a>
            ))}
          </nav>
          <Facts facts={facts} />
        </header>
        <main>
          {sections.map(({ id, title, content }) => (
            <section id={id}>
              <h2>{title}</h2>
              {content}
            </section>
          ))}
        </main>
        <script type="module" dangerouslySetInnerHTML={{ __html: SCRIPT }} />
      </body>
    </html>
  );
}

export function Facts({ facts }: Pick<Page, "facts">): VNode {
  return (
    <dl class="facts">
      {facts.map(({ label, value }) => (
        <div>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
