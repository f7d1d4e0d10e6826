import type { Source } from "../model/source.ts";
import { AnyPool } from "../resources/pool.ts";
import type { Named } from "../resources/reference.ts";
import type { Resource } from "../resources/resource.ts";
import { unique } from "../util/collections.ts";
import { type Command, commandNamed, type Operands } from "./args/command.ts";
import { EXIT_CODES_HELP } from "./exit-code.ts";
import { chooseRules, exec, kubelet, ruleFlags } from "./flags/rules.ts";
import { chooseScope, clusterScopeFlags, completeName, scopeFlags } from "./flags/scope.ts";
import { reserved } from "./flags/supplied.ts";
import { asScope, parseName, resolveNames, splitTypeAndName } from "./names.ts";
import { reportFlags, runReport, type Subjects } from "./report.ts";

interface Declaration extends Pick<Command, "name" | "aliases" | "summary" | "examples"> {
  /** The kinds whose rules it runs. A command for a single kind also takes the names of objects. */
  readonly resources: readonly Resource[];
  /** Whether it has --exec. */
  readonly canExec?: boolean;
  /** Whether it has --kubelet. */
  readonly canAskKubelets?: boolean;
}

export type ReportCommand = Command & Declaration;

/** Declares a command that runs rules and prints a report. Such commands share their flags and what they do. */
export function reportCommand(declaration: Declaration): ReportCommand {
  const { name, resources, canExec, canAskKubelets } = declaration;
  const scope = resources.some(({ isNamespaced }) => isNamespaced) ? scopeFlags : clusterScopeFlags;
  const declaredFlags = {
    ...scope,
    ...ruleFlags(resources),
    ...(canExec && { exec }),
    ...(canAskKubelets && { kubelet }),
    ...reportFlags,
    ...(resources.includes(AnyPool) && { reserved }),
  };
  const onlyResource = resources.length === 1 ? resources[0] : undefined;
  const command: Command<typeof declaredFlags> & Declaration = {
    ...declaration,
    operands: onlyResource && objectNames(onlyResource, declaration),
    flags: declaredFlags,
    epilogue: EXIT_CODES_HELP,
    run({ operands, flags }, io) {
      const hasExec = flags.exec === true;
      // Files may be a snapshot that was taken with --exec.
      const rules = chooseRules(name, resources, flags, hasExec || flags.filename.length > 0);
      const written = onlyResource
        ? operands.map((each) => parseName(onlyResource, withoutType(each, declaration), flags))
        : [];
      const scopeIn = chooseScope(unique(rules.map(({ subject }) => subject)), operands, flags);

      async function subjectsIn(source: Source): Promise<Subjects> {
        const scope = scopeIn(source.namespace);
        if (!onlyResource || written.length === 0) return { scope };
        const objects = await resolveNames(onlyResource, written, flags, source);
        const wordsFor = (meant: readonly Named[]): string[] => commandAbout(meant, onlyResource, declaration);
        return { scope: { ...scope, ...asScope(objects) }, question: { resource: onlyResource, objects, wordsFor } };
      }

      const namedRules = flags.rule.flat().map(({ id }) => id);
      return runReport({ rules, namedRules, exec: hasExec, kubelet: flags.kubelet === true, subjectsIn }, flags, io);
    },
  };
  return command;
}

/** Takes the `pod/web` that `kubectl get -o name` prints. So a namespace called `pod` is written `pod/pod/web`. */
function withoutType(operand: string, declaration: Declaration): string {
  const { type = "", name } = splitTypeAndName(operand);
  // kubectl prints the group too, as in `networkpolicy.networking.k8s.io/web`.
  const kinds = declaration.resources.flatMap(({ standsFor = [] }) => standsFor);
  const isKind = kinds.some(({ kind, group }) =>
    [kind, `${kind}.${group}`].some((word) => word.toLowerCase() === type),
  );
  return isKind || commandNamed(type, [declaration]) ? name : operand;
}

/** The words of this command for some objects. */
function commandAbout(objects: readonly Named[], resource: Resource, declaration: Declaration): string[] {
  const { namespace, names } = asScope(objects);
  const isMisread = (name: string): boolean => name.startsWith("-") || withoutType(name, declaration) !== name;
  const operands = names.map((name) => (isMisread(name) ? `${declaration.name}/${name}` : name));
  const isEverywhere = resource.isNamespaced && objects.some((object) => object.namespace === undefined);
  return [
    declaration.name,
    ...operands,
    ...(namespace === undefined ? [] : ["-n", namespace]),
    ...(isEverywhere ? ["-A"] : []),
  ];
}

function objectNames(resource: Resource, declaration: Declaration): Operands {
  return {
    usage: "[NAME...]",
    max: Infinity,
    async complete(context) {
      // A name would be refused together with -l, so none is offered.
      if (context.hasFlag("selector")) return [];
      const { prefix, operands } = context;
      const typed = withoutType(prefix, declaration);
      const type = prefix.slice(0, prefix.length - typed.length);
      const given = operands.map((operand) => withoutType(operand, declaration));
      const names = await completeName(resource, typed, context);
      return names.filter((name) => !given.includes(name)).map((name) => type + name);
    },
  };
}
