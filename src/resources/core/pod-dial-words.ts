// Turns a container's command line into the settings that could name a host. That includes a shell's script, as in
// the init container that waits for a database.

/** A value, and the variable or flag that it is given to. A bare argument has an empty key. */
export interface Assignment {
  readonly key: string;
  readonly value: string;
  /** Set if the program is known to take a host there. */
  readonly isHost?: true;
}

const MAX_SCRIPT_LENGTH = 10_000;
const RUNS_SCRIPT = /^-[a-z]*c$/;
const SCRIPT_WORD = /(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s"'\\])+|\n/gs;
/** The words of a script that come before a program's name. */
const BEFORE_PROGRAM = /^(?:until|while|if|then|else|do|exec|timeout|!|\d+s?|\w+=.*)$/;

const FLAG_WITH_VALUE = /^(-{0,2}[A-Za-z][\w.-]{0,62})=(.*)$/s;
const FLAG = /^--?[A-Za-z][\w.-]{0,62}$/;
/** Whatever follows one of these may be a password. */
const TAKES_SECRET = /^(?:-[apuwPW]|--?[\w.-]*(?:pass|secret|token|key|cred|auth|pwd|pin)[\w.-]*)$/;

const DATABASE_CLIENT =
  /^(?:pg_isready|psql|mysql|mysqladmin|mariadb|mariadb-admin|redis-cli|valkey-cli|mongo|mongosh)$/;
/** To the other clients, `-p` is the password. */
const TAKES_PORT_AS_P = /^(?:pg_isready|psql|redis-cli|valkey-cli)$/;
const WAITS_FOR_ADDRESS = /^wait-for(?:-it)?(?:\.sh)?$/;

export function assignmentsIn(words: readonly string[]): Assignment[] {
  const script = words.findIndex((word, index) => RUNS_SCRIPT.test(words[index - 1] ?? "") && /\s/.test(word));
  if (script < 0) return assignmentsOfCommand(words);
  const isShell = words.slice(0, script).some((word) => /(?:^|\/)(?:ba|a|da|z)?sh$/.test(word));
  return isShell ? assignmentsInScript(words[script] ?? "") : [];
}

export function assignmentsInScript(script: string): Assignment[] {
  if (script.length > MAX_SCRIPT_LENGTH) return [];
  // A here document is text for another program.
  const commands = commandsOf(script.split("<<")[0] ?? "");
  return commands.flatMap((words) => {
    const start = words.findIndex((word) => !BEFORE_PROGRAM.test(word));
    const command = start < 0 ? [] : words.slice(start);
    return /^(?:#.*|echo|printf|sed|grep|awk)$/.test(command[0] ?? "") ? [] : assignmentsOfCommand(command);
  });
}

/** Splits only where an operator begins or ends a word, so that one inside a password leaves that word whole. */
function commandsOf(script: string): string[][] {
  const commands: string[][] = [[]];
  let isComment = false;
  for (const written of script.replaceAll("\\\n", " ").match(SCRIPT_WORD) ?? []) {
    isComment = written !== "\n" && (isComment || written.startsWith("#"));
    if (isComment) continue;
    const opened = written.replace(/^(?:\w+=)?(?:\$?\(|`)/, "");
    const word = opened.replace(/(?:[;&|)`\n]){1,3}$/, "");
    if (opened !== written) commands.push([]);
    if (word) commands.at(-1)?.push(withoutQuotes(word));
    if (word !== opened) commands.push([]);
  }
  return commands;
}

function withoutQuotes(word: string): string {
  return word.replace(/^([\w.-]+=)?(["'])([^"']*)\2$/, "$1$3");
}

function assignmentsOfCommand(words: readonly string[]): Assignment[] {
  const program = words[0]?.split("/").at(-1) ?? "";
  const operands = words.slice(1).filter((word) => !/^-|^\d?[<>]|^&>|^\/dev\//.test(word));
  if (program === "nc" || program === "ncat") return netcatAddress(words, operands);
  const firstName = operands.find((word) => !/^\d+$/.test(word)) ?? "";
  if (program === "nslookup" || (WAITS_FOR_ADDRESS.test(program) && firstName.includes(":"))) {
    return [{ key: "", value: firstName, isHost: true }];
  }
  const isClient = DATABASE_CLIENT.test(program);
  return words.flatMap((word, index): Assignment | [] => {
    const before = words[index - 1] ?? "";
    if (before === "-p" && TAKES_PORT_AS_P.test(program)) return { key: "--port", value: word };
    if (TAKES_SECRET.test(before)) return [];
    const [, joinedKey, joinedValue = ""] = FLAG_WITH_VALUE.exec(word) ?? [];
    const key = joinedKey ?? (FLAG.test(before) && !TAKES_SECRET.test(words[index - 2] ?? "") ? before : "");
    const value = joinedKey === undefined ? word : joinedValue;
    return isClient && (key === "-h" || key === "--host") ? { key: "--host", value, isHost: true } : { key, value };
  });
}

/** Its last two operands are the host and the port, unless it listens. */
function netcatAddress(words: readonly string[], operands: readonly string[]): Assignment[] {
  if (words.some((word) => /^-[a-z]*l|^--listen/.test(word))) return [];
  const [host, port] = operands.slice(-2);
  return host && port ? [{ key: "", value: `${host}:${port}`, isHost: true }] : [];
}
