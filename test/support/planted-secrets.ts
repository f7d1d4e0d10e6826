// Containers with a secret in one of the places where people put one, beside a host that may be reported.
import fc from "fast-check";

/** Every piece of a secret has one of these marks, so that even a part of it shows. */
const leak = /zq|48271/i;
const piece = fc.constantFrom("zq", "zq-db", "zq.shop", "zq.shop.svc", "Zq9", "48271", "zq:48271");
const separator = fc.constantFrom(
  "@",
  ":",
  "/",
  "?",
  "#",
  ",",
  ";",
  " ",
  "=",
  "&",
  "://",
  ",http://",
  ";host=",
  " host=",
  "@tcp(",
  ")/",
);
const secret = fc
  .tuple(piece, fc.array(fc.tuple(separator, piece), { maxLength: 3 }))
  .map(([first, rest]) => first + rest.flat().join(""));

const ADDRESSES_WITH_SECRET = [
  (text) => `postgres://zq:${text}@db:5432/shop`,
  (text) => `redis://:${text}@db`,
  (text) => `https://${text}@db/`,
  (text) => `http://db/hooks/${text}`,
  (text) => `http://db:81?token=${text}`,
  (text) => `http://db/#${text}`,
  (text) => `jdbc:sqlserver://db:1433;password=${text}`,
  (text) => `zq:${text}@db:5432`,
  (text) => `zq:${text}@tcp(db:3306)/shop`,
  (text) => `host=db user=zq password=${text}`,
  (text) => `Password=${text};Server=db`,
  (text) => `db:6379,password=${text}`,
  (text) => `slack://${text}`,
];
const address = fc.tuple(fc.constantFrom(...ADDRESSES_WITH_SECRET), secret).map(([write, text]) => write(text));

const variable = (name, value) => ({ env: [{ name, value }] });
const shell = (line) => ({ command: ["sh", "-c", line] });

const PLACES_OF_ADDRESSES = [
  (text) => variable("DATABASE_URL", text),
  (text) => variable("DB_HOST", text),
  (text) => variable("TARGET", text),
  (text) => variable("JAVA_OPTS", `-Xmx1g -Ddb.url='${text}'`),
  (text) => ({ args: [`--dsn=${text}`] }),
  (text) => ({ command: ["app", "--server", text] }),
  (text) => ({ command: ["app", text] }),
  (text) => shell(`until psql "${text}"; do sleep 1; done`),
];

const PLACES_OF_SECRETS = [
  ...["DB_PASSWORD", "API_TOKEN", "SECRET_HOST", "ACCESS_KEY", "BASIC_AUTH"].map(
    (name) => (text) => variable(name, text),
  ),
  (text) => ({
    env: [
      { name: "DB_PASS", value: text },
      { name: "DB_URL", value: "mysql://me:$(DB_PASS)@db/x" },
    ],
  }),
  (text) => ({ args: ["--db-host=db", `--password=${text}`] }),
  (text) => ({ command: ["app", "--api-key", text, "--db-host", "db"] }),
  (text) => ({ command: ["mongo", "--host", "db", "-p", text] }),
  (text) => ({ command: ["redis-cli", "-h", "db", "-a", text] }),
  (text) => shell(`PGPASSWORD='${text}' psql -h db`),
  (text) => shell(`echo "${text}" | nc db 81`),
];

/** Under a name that says nothing, a secret can still look like a host, with or without a port. */
const PLACES_WITHOUT_A_HINT = [(text) => variable("WORD", text), (text) => ({ args: ["--word", text, text] })];

const placed = (places, value) => fc.tuple(fc.constantFrom(...places), value).map(([place, text]) => place(text));

export const containerWithSecret = fc
  .oneof(
    { arbitrary: placed(PLACES_OF_ADDRESSES, address), weight: 6 },
    { arbitrary: placed(PLACES_OF_SECRETS, secret), weight: 3 },
    { arbitrary: placed(PLACES_WITHOUT_A_HINT, piece), weight: 1 },
  )
  .map((container) => ({ container, leak }));
