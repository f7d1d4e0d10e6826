// Finds out which tools one container has, and sends each probe with the first of them that works.
import pLimit from "p-limit";
import type { ProbeResult } from "../../../model/probe.ts";
import type { Ended, Reading } from "./outcomes.ts";
import { type ContainerProbe, type Image, type Recipe, recipesFor } from "./recipes.ts";

/** Runs a command in the container. It gives nothing if the image lacks the program. */
export type Run = (command: readonly string[]) => Promise<Ended | undefined>;

/** These need no other program, and so are worth a try in an image without a shell. */
const STANDALONE = ["curl", "nc", "perl", "python3", "python", "node", "wget", "ping"];
const PROGRAMS = [...STANDALONE, "bash", "busybox", "cat", "env", "getent", "nslookup", "sh", "timeout", "true"];

/** A shell's own commands and applets hide the programs of the same name, so this looks through PATH itself. */
const SURVEY = `IFS=:
for name; do for folder in $PATH; do [ -x "$folder/$name" ] && echo "program $name"; done; done
read -r mtu </sys/class/net/eth0/mtu && echo "mtu $mtu"
busybox --list`;

const USUAL_MTU = 1500;
const MIN_MTU = 576;
const MAX_MTU = 9216;

/** Without a survey, the image has no shell. */
export function imageOf(survey: string | undefined): Image {
  if (survey === undefined) return { find: (name) => (STANDALONE.includes(name) ? [name] : undefined), mtu: USUAL_MTU };
  const lines = new Set(survey.split("\n"));
  const mtu = Number(/^mtu (\d+)$/m.exec(survey)?.[1]);
  return {
    find(name) {
      if (lines.has(`program ${name}`)) return [name];
      return lines.has(name) ? ["busybox", name] : undefined;
    },
    mtu: mtu >= MIN_MTU ? Math.min(mtu, MAX_MTU) : USUAL_MTU,
  };
}

/** Node.js takes some 40 MB, which several at once could take from a container near its limit. */
const MAX_NODE_PROCESSES = 2;

export class Toolbox {
  readonly #run: Run;
  #image?: Promise<Image>;
  readonly #missing = new Set<string>();
  readonly #limitNode = pLimit(MAX_NODE_PROCESSES);

  constructor(run: Run) {
    this.#run = run;
  }

  /** Undefined if no tool could send it. */
  async send(probe: ContainerProbe): Promise<ProbeResult | undefined> {
    this.#image ??= this.#run(["sh", "-c", SURVEY, "sh", ...PROGRAMS]).then((ended) => imageOf(ended?.output));
    const image = await this.#image;
    for (const recipe of recipesFor(probe, image)) {
      const { tool, bytes } = recipe;
      if (this.#missing.has(tool)) continue;
      const follow = (): Promise<Reading> => this.#follow(recipe, image);
      const reading = await (tool === "node" ? this.#limitNode(follow) : follow());
      if (reading) return { ...reading, tool, bytes };
    }
    return undefined;
  }

  async #follow({ tool, commands, read }: Recipe, { find }: Image): Promise<Reading> {
    // The errors are told apart by their English words.
    const inEnglish = find("env")?.concat("LC_ALL=C") ?? [];
    let reading: Reading;
    for (const command of commands) {
      const ended = await this.#run([...inEnglish, ...command]);
      if (!ended) this.#missing.add(tool);
      reading = ended && read(ended);
      if (reading?.outcome !== "no-address") break;
    }
    return reading;
  }
}
