// The tag only makes Prettier format the text, and keeps its backslashes.
const css = String.raw;

const COLORS = css`
  :root {
    color-scheme: light;
    --page: #f5f6f8;
    --card: #fff;
    --text: #1b2330;
    --muted: #566173;
    --line: #d9dee6;
    --well: #eef1f5;
    --accent: #1f5fbf;
    --used: #4a86dd;
    --nearly-full: #c26a00;
    --error: #b8202e;
    --warning: #8a5300;
    --ok: #16713c;
    --leak: #7438c2;
  }
  @media screen and (prefers-color-scheme: dark) {
    :root {
      color-scheme: dark;
      --page: #0f131a;
      --card: #181e28;
      --text: #e4e9f0;
      --muted: #9ca8ba;
      --line: #313b4b;
      --well: #232b38;
      --accent: #82b4ff;
      --used: #4d8be6;
      --nearly-full: #e9a23b;
      --error: #ff8b91;
      --warning: #f0bb5e;
      --ok: #6ed39a;
      --leak: #c6a3ff;
    }
  }
  .error {
    --tone: var(--error);
  }
  .warning {
    --tone: var(--warning);
  }
  .info {
    --tone: var(--accent);
  }
  .ok {
    --tone: var(--ok);
  }
  .accepted,
  .partial {
    --tone: var(--muted);
  }
`;

const PAGE = css`
  * {
    box-sizing: border-box;
  }
  [hidden] {
    display: none !important;
  }
  body {
    max-width: 72rem;
    margin: 0 auto;
    padding: 1.75rem 1.5rem 5rem;
    background: var(--page);
    color: var(--text);
    font:
      15px/1.5 system-ui,
      "Segoe UI",
      Roboto,
      "Liberation Sans",
      sans-serif;
    overflow-wrap: anywhere;
  }
  :focus-visible {
    outline: 2px solid var(--accent);
    outline-offset: 2px;
  }
  header {
    display: flex;
    flex-wrap: wrap;
    gap: 0.75rem 2rem;
    align-items: baseline;
    justify-content: space-between;
  }
  h1 {
    margin: 0;
    font-size: 1.6rem;
  }
  h2 {
    margin: 2rem 0 0.6rem;
    font-size: 1.2rem;
  }
  h3 {
    margin: 0;
    font-size: 1rem;
  }
  p,
  ul {
    margin: 0.4rem 0;
  }
  ul {
    padding-left: 1.2rem;
  }
  nav {
    display: flex;
    flex-wrap: wrap;
    gap: 0 1.25rem;
  }
  a {
    color: var(--accent);
  }
  code,
  pre {
    font:
      0.9em/1.5 ui-monospace,
      Menlo,
      Consolas,
      "Liberation Mono",
      monospace;
  }
  h3 code {
    font-size: 1em;
    font-weight: inherit;
    margin-right: 0.4rem;
  }
  pre {
    margin: 0.4rem 0 0;
    padding: 0.5rem 0.75rem;
    border-radius: 6px;
    background: var(--well);
    white-space: pre-wrap;
  }
  table {
    width: 100%;
    border-collapse: collapse;
  }
  th,
  td {
    padding: 0.35rem 1rem 0.35rem 0;
    text-align: left;
    vertical-align: top;
    overflow-wrap: break-word;
  }
  td {
    border-top: 1px solid var(--line);
  }
  th,
  dt,
  .columns,
  label,
  .muted {
    color: var(--muted);
    font-size: 0.875rem;
    font-weight: normal;
  }
  dd {
    margin: 0;
  }
  .facts {
    display: flex;
    flex-wrap: wrap;
    gap: 0.4rem 2rem;
    width: 100%;
    margin: 0;
  }
  .of-context {
    margin: 1.5rem 0 0.4rem;
  }
  .card,
  .tile,
  .banner {
    margin: 0.75rem 0;
    padding: 0.85rem 1.1rem;
    border: 1px solid var(--line);
    border-radius: 8px;
    background: var(--card);
  }
  .banner,
  .rule {
    border-left: 4px solid var(--tone);
  }
  .banner,
  .lead {
    font-size: 1.05rem;
    font-weight: 600;
  }
  .banner span,
  .result {
    color: var(--tone);
  }
  .tiles {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(9rem, 1fr));
    gap: 0.75rem;
  }
  .tile {
    margin: 0;
    color: var(--tone, var(--muted));
    text-decoration: none;
  }
  .tile b {
    display: block;
    font-size: 1.7rem;
    line-height: 1.2;
  }
  .families table {
    max-width: 36rem;
  }
  .families :is(th, td):not(:first-child) {
    text-align: right;
  }
`;

const FINDINGS = css`
  form {
    display: flex;
    flex-wrap: wrap;
    gap: 0.5rem 0.75rem;
    align-items: end;
  }
  form label {
    display: grid;
    min-width: 8rem;
    max-width: 100%;
  }
  form .text {
    flex: 1 1 14rem;
  }
  select,
  input,
  button {
    min-width: 0;
    height: 2.25rem;
    padding: 0 0.6rem;
    border: 1px solid var(--muted);
    border-radius: 6px;
    background: var(--card);
    color: var(--text);
    font: inherit;
  }
  .rule h3 {
    display: flex;
    flex-wrap: wrap;
    gap: 0.2rem 0.6rem;
    align-items: baseline;
  }
  .badge {
    padding: 0 0.55rem;
    border: 1px solid;
    border-radius: 1rem;
    color: var(--tone);
    font-size: 0.85rem;
  }
  h3 .count {
    padding: 0 0.5rem;
    border-radius: 1rem;
    background: var(--well);
    font-size: 0.85rem;
  }
  .context {
    margin-left: auto;
  }
  .columns,
  .finding > summary {
    display: grid;
    grid-template-columns: 5fr 3fr 3fr;
    gap: 0 1rem;
    align-items: baseline;
    padding: 0.35rem 0 0.35rem 1.25rem;
  }
  .finding,
  .more {
    border-top: 1px solid var(--line);
  }
  .more .finding {
    content-visibility: auto;
    contain-intrinsic-size: auto 2.2rem;
  }
  summary {
    cursor: pointer;
  }
  summary:hover {
    background: var(--well);
  }
  summary:focus-visible {
    outline-offset: -2px;
  }
  summary::-webkit-details-marker {
    display: none;
  }
  summary b {
    font-weight: 600;
  }
  summary b::before {
    content: "\25b8" / "";
    display: inline-block;
    width: 1.25rem;
    margin-left: -1.25rem;
    color: var(--muted);
  }
  [open] > summary b::before {
    content: "\25be" / "";
  }
  .more > summary {
    padding: 0.35rem 0;
    color: var(--accent);
  }
  .finding > p,
  .finding > dl {
    max-width: 56rem;
    margin: 0.2rem 0 0.7rem 1.25rem;
  }
  .finding > dl {
    display: grid;
    grid-template-columns: 4.5rem 1fr;
    gap: 0.25rem 0.5rem;
    align-items: baseline;
  }
  @media screen and (max-width: 40rem) {
    body {
      padding-inline: 0.75rem;
    }
    .columns {
      display: none;
    }
    .finding > summary {
      grid-template-columns: 1fr;
    }
    summary code::before {
      content: "computed ";
      color: var(--muted);
    }
    summary b + code::before {
      content: "reported ";
    }
  }
`;

/** A cell fills up from the bottom, so its use shows in its shape and not only in its colour. */
const MAPS = css`
  .range-heading {
    display: flex;
    flex-wrap: wrap;
    gap: 0 1rem;
    align-items: baseline;
    justify-content: space-between;
  }
  .range-heading label {
    color: var(--text);
  }
  meter {
    width: 8rem;
    margin-left: 0.4rem;
  }
  .map {
    position: relative;
    display: grid;
    grid-template-columns: repeat(auto-fill, var(--cell));
    gap: 2px;
    margin-top: 0.6rem;
  }
  .large {
    --cell: 36px;
    gap: 3px;
  }
  .medium,
  .legend,
  .marked {
    --cell: 18px;
  }
  .small {
    --cell: 11px;
    gap: 1px;
  }
  @media screen {
    .small:not(:hover, :focus-within) {
      content-visibility: auto;
      contain-intrinsic-height: auto 40rem;
    }
  }
  i {
    --fill: var(--used);
    --level: 0%;
    display: block;
    flex: none;
    width: var(--cell);
    height: var(--cell);
    border: 1px solid var(--fill);
    border-radius: 2px;
    background: linear-gradient(to top, var(--fill) var(--level), transparent var(--level));
    font: bold calc(var(--cell) * 0.7) / calc(var(--cell) - 2px) sans-serif;
    text-align: center;
    forced-color-adjust: none;
    print-color-adjust: exact;
  }
  .free {
    border-color: var(--line);
  }
  .gap {
    border: 1px dashed var(--muted);
    color: var(--muted);
  }
  .gap::before {
    content: "\22ef";
  }
  .u1 {
    --level: 22%;
  }
  .u2 {
    --level: 42%;
  }
  .u3 {
    --level: 66%;
  }
  .u4 {
    --level: 82%;
    --fill: var(--nearly-full);
  }
  .u5 {
    --level: 100%;
    --fill: var(--nearly-full);
  }
  .held {
    --level: 100%;
  }
  .uncounted {
    background: repeating-linear-gradient(135deg, var(--fill) 0 1px, transparent 1px 4px);
  }
  :is(.overlap, .fault, .leak)::before {
    --size: max(11px, var(--cell) * 0.5);
    display: block;
    width: var(--size);
    margin: -1px;
    border-radius: 2px;
    background: var(--mark);
    color: var(--card);
    font-size: calc(var(--size) * 0.85);
    line-height: var(--size);
  }
  :is(.overlap, .fault, .leak) {
    border-color: var(--mark);
  }
  .overlap {
    --mark: var(--text);
  }
  .fault {
    --mark: var(--error);
  }
  .leak {
    --mark: var(--leak);
  }
  .overlap::before {
    content: "\d7";
  }
  .fault::before {
    content: "!";
  }
  .leak::before {
    content: "L";
  }
  .map i:is(:hover, :focus) {
    outline: 2px solid var(--text);
    outline-offset: 0;
    anchor-name: --cell;
  }
  .map i:is(:hover, :focus)::after {
    content: attr(aria-label);
    position: absolute;
    left: 0;
    z-index: 1;
    display: block;
    width: max-content;
    max-width: min(34rem, 90vw);
    margin-top: calc(var(--cell) + 4px);
    padding: 0.35rem 0.6rem;
    border-radius: 6px;
    background: var(--text);
    color: var(--card);
    font:
      0.875rem/1.4 system-ui,
      "Liberation Sans",
      sans-serif;
    text-align: left;
    pointer-events: none;
  }
  @supports (position-area: bottom) {
    .map i:is(:hover, :focus)::after {
      position: fixed;
      left: auto;
      margin: 6px;
      position-anchor: --cell;
      position-area: bottom;
      position-try-fallbacks: flip-block;
    }
  }
  .legend,
  .marked {
    display: flex;
    flex-wrap: wrap;
    gap: 0.25rem 1rem;
    padding: 0;
    font-size: 0.875rem;
  }
  .marked {
    flex-direction: column;
    margin-top: 0.7rem;
  }
  :is(.legend, .marked) li {
    display: flex;
    gap: 0.4rem;
    align-items: center;
  }
`;

const PRINT = css`
  @page {
    margin: 15mm;
  }
  @media print {
    body {
      max-width: none;
      padding: 0;
      background: none;
      font-size: 10pt;
    }
    nav,
    form,
    summary b::before {
      display: none;
    }
    h2,
    h3,
    .rule-heading,
    .legend {
      break-after: avoid;
    }
    .rule-heading,
    .finding,
    .range:not(:has(.small)),
    .tiles,
    tr {
      break-inside: avoid;
    }
    .rule > .finding::details-content {
      content-visibility: visible;
    }
  }
`;

export const STYLE = [COLORS, PAGE, FINDINGS, MAPS, PRINT].join("").replace(/\n +/g, "\n");
