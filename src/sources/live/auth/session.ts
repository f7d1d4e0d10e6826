import { Problem } from "../../../util/problem.ts";
import { originName } from "../../../model/source.ts";
import type { Environment } from "../../kubeconfig/merge.ts";
import type { Overrides, Target } from "../../kubeconfig/target.ts";
import { plainReason } from "../../system-error.ts";
import { type Credentials, mayPrompt, obtainCredentials } from "./credentials.ts";
import { proxyFor } from "../transport/proxy.ts";
import { openRoute, type Route } from "../transport/route.ts";

/** Decides when a login starts, and how long a credential plugin may take. */
export type LoginRunner = (
  logIn: (timeoutMs?: number) => Promise<Credentials>,
  mayPrompt: boolean,
) => Promise<Credentials>;

export interface SessionOptions {
  readonly overrides: Overrides;
  readonly runLogin: LoginRunner;
}

interface Login {
  readonly route: Route;
  readonly expires?: number;
  hasWorked: boolean;
  wasRefused?: true;
}

/** A credential plugin is not run more often than this while it fails. */
const MIN_LOGIN_INTERVAL_MS = 10_000;

/** Keeps the credentials fresh. Requests that want them at the same time share one login. */
export class Session {
  readonly target: Target;
  readonly proxy?: URL;
  readonly #options: SessionOptions;
  readonly #env: Environment;
  readonly #logins = new Map<Route, Login>();
  #current?: Login;
  #pending?: Promise<Route>;
  /** When the latest login ended. Absent while one is under way. */
  #loginEndedAt?: number;

  constructor(target: Target, options: SessionOptions, env: Environment) {
    this.target = target;
    this.proxy = proxyFor(target.server, target.cluster["proxy-url"], env);
    this.#options = options;
    this.#env = env;
  }

  /** Whether a login is under way, which may be prompting the user. */
  get isLoggingIn(): boolean {
    return this.#pending !== undefined;
  }

  async route(): Promise<Route> {
    if (this.#current && Date.now() < (this.#current.expires ?? Infinity)) return this.#current.route;
    return (this.#pending ??= this.#logIn());
  }

  accepted(route: Route): void {
    const login = this.#logins.get(route);
    if (login) login.hasWorked = true;
  }

  /** Whether to retry after a 401. If the credentials once worked and can be renewed, this drops them and says yes. */
  shouldRenew(route: Route): boolean {
    const login = this.#logins.get(route);
    if (login?.expires === undefined) return false;
    login.wasRefused = true;
    if (!login.hasWorked) return false;
    if (this.#current === login) this.#current = undefined;
    return true;
  }

  /** Lets the next request log in again, if the last login failed or gave credentials that the server refused. */
  allowNewLogin(): void {
    if (performance.now() - (this.#loginEndedAt ?? Infinity) < MIN_LOGIN_INTERVAL_MS) return;
    this.#pending = undefined;
    if (this.#current?.wasRefused) this.#current = undefined;
  }

  close(): void {
    for (const { agent } of this.#logins.keys()) agent.destroy();
  }

  /** A failed login stays in `#pending`, so later requests get the same error and the user is not prompted again. */
  async #logIn(): Promise<Route> {
    const { overrides, runLogin } = this.#options;
    this.#loginEndedAt = undefined;
    this.#closeIdleRoutes();
    try {
      const { user, expires } = await runLogin(
        (timeoutMs) => obtainCredentials(this.target, overrides, this.#env, timeoutMs),
        mayPrompt(this.target.user),
      );
      const route = await openRoute(this.target, user, this.proxy, this.#env);
      this.#current = { route, expires, hasWorked: false };
      this.#logins.set(route, this.#current);
      this.#pending = undefined;
      return route;
    } catch (error) {
      if (error instanceof Problem) throw error;
      const file = error instanceof Error && "path" in error ? `${String(error.path)}: ` : "";
      throw new Problem(
        `cannot load the credentials of ${originName(this.target.origin)}: ${file}${plainReason(error)}`,
        "Correct the kubeconfig, or log in again.",
      );
    } finally {
      this.#loginEndedAt = performance.now();
    }
  }

  /** A watch with a token file logs in every minute, and each login has connections of its own. */
  #closeIdleRoutes(): void {
    for (const route of this.#logins.keys()) {
      if (Object.keys(route.agent.sockets).length > 0) continue;
      route.agent.destroy();
      this.#logins.delete(route);
    }
  }
}
