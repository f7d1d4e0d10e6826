import { AnyPool } from "../resources/pool.ts";
import type { Resource } from "../resources/resource.ts";
import { unique } from "../util/collections.ts";
import { type Command, commandNamed, type Operands, spellings } from "./args/command.ts";
import { EXIT_CODES_HELP } from "./exit-code.ts";
import { chooseRules, exec, kubelet, ruleFlags, wantsExec } from "./flags/rules.ts";
import {
  allNamespaces,
  checkedName,
  chooseScope,
  clusterScopeFlags,
  namesToComplete,
  scopeFlags,
  splitTypeAndName,
} from "./flags/scope.ts";
import { reserved } from "./flags/supplied.ts";
import { reportFlags, runReport } from "./report.ts";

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
      const hasExec = wantsExec({ exec: flags.exec === true, filename: flags.filename });
      const rules = chooseRules(name, resources, flags, hasExec);
      const names = operands.map((operand) => objectName(operand, declaration));
      const scopeIn = chooseScope(unique(rules.map(({ subject }) => subject)), names, flags);
      const namedRules = flags.rule.flat().map(({ id }) => id);
      return runReport({ rules, namedRules, exec: hasExec, kubelet: flags.kubelet === true, scopeIn }, flags, io);
    },
  };
  return command;
}

/** Takes `web`, and also the `pod/web` that `kubectl get -o name` prints. */
function objectName(operand: string, declaration: Declaration): string {
  const { type = "", name } = splitTypeAndName(operand);
  return checkedName(spellings(declaration).includes(type) ? name : operand);
}

function objectNames(resource: Resource, declaration: Declaration): Operands {
  return {
    usage: "[NAME...]",
    max: Infinity,
    async complete(context) {
      // A name would be refused together with -l or -A, so none is offered.
      if (context.hasFlag("selector")) return [];
      if (resource.isNamespaced && context.readFlags({ "all-namespaces": allNamespaces })["all-namespaces"]) return [];

      const { type } = splitTypeAndName(context.prefix);
      if (type !== undefined && !commandNamed(type, [declaration])) return [];
      const given = context.operands.map((operand) => splitTypeAndName(operand).name);
      const names = (await namesToComplete(resource, context)).filter((name) => !given.includes(name));
      return type === undefined ? names : names.map((name) => `${type}/${name}`);
    },
  };
}
