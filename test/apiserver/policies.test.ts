import assert from "node:assert/strict";
import { split } from "shlex";
import { CALICO_GLOBAL_POLICIES, CALICO_POLICIES } from "../../src/resources/calico/policies.ts";
import { CiliumClusterwidePolicy, CiliumNetworkPolicy } from "../../src/resources/cilium/policies.ts";
import { ServiceAccount } from "../../src/resources/core/service-account.ts";
import { ADMIN_POLICIES } from "../../src/resources/policies/admin.ts";
import { kubectlName } from "../../src/resources/resource.ts";
import { DEFAULT_RELEASE } from "../cluster/tools.ts";
import { agentPod, agentSet } from "../support/agents.ts";
import { brief, parseReport } from "../support/cli.ts";
import { audited, isFromPlugin } from "../support/connections/audit.ts";
import { installDefinitions, PARTS_OF_POLICIES, removeDefinitions } from "../support/crds.ts";
import { acceptable, bind, createWithStatus, grant, namespace, shippedRoles } from "../support/live.ts";
import { configMap } from "../support/objects.ts";
import {
  adminPolicy,
  baselinePolicy,
  calicoPolicy,
  ciliumPolicy,
  clusterPolicy,
  clusterwidePolicy,
  globalPolicy,
  networkPolicy,
} from "../support/policies.ts";
import { shop } from "../support/shop-cluster.ts";
import { useSharedControlPlane } from "../support/tiers.ts";
import { useWatches } from "../support/watch.ts";

const kindsOf = (...policies) => [...policies, ...PARTS_OF_POLICIES.filter(({ group }) => group === policies[0].group)];
const OF_CALICO = kindsOf(CALICO_POLICIES[0], CALICO_GLOBAL_POLICIES[0]);
const OF_CILIUM = kindsOf(CiliumNetworkPolicy, CiliumClusterwidePolicy);
const KINDS = [...ADMIN_POLICIES, ...OF_CALICO, ...OF_CILIUM];

const IN_PAY = { meta: { namespace: "pay" } };
const ofTeam = (team) => ({ matchLabels: { team } });
const EVERY_POD = { namespaceSelector: {} };
const denyAll = networkPolicy("deny-all", { podSelector: {} }, IN_PAY);
const fromShop = networkPolicy(
  "from-shop",
  { podSelector: {}, ingress: [{ from: [{ namespaceSelector: ofTeam("shop") }] }] },
  IN_PAY,
);
const adminDenial = {
  subject: { namespaces: ofTeam("pay") },
  ingress: [{ action: "Deny", from: [{ namespaces: {} }] }],
};
const ofCalico = (kind, metadata, spec) => ({ apiVersion: "crd.projectcalico.org/v1", kind, metadata, spec });

const TRACE = ["trace", "pod/shop/checkout-a", "payments.pay:80"];
const SERVICE = ["services", "payments", "-n", "pay"];
const QUESTIONS = [TRACE, SERVICE, ["explain", "pod/payments-a", "-n", "pay"], ["policies", "-A"]];

const hopOf = ({ hops }, id) => hops.find((hop) => hop.id === id);
const problemOf = ({ hops }) => hops.flatMap(({ problems = [] }) => problems)[0];

describe("network policies on a real apiserver", function () {
  this.timeout(120_000);
  let plane, roles;
  useSharedControlPlane(DEFAULT_RELEASE, (shared) => (plane = shared));
  const startWatch = useWatches();
  const ask = async (args, options) => parseReport(await plane.plugin([...args, "-o", "json"], options));
  const apply = (input) => plane.kubectl(["apply", "-f", "-"], { input });
  const rulesWithout = (forbidden) =>
    roles[0].rules
      .map((rule) => ({ ...rule, resources: rule.resources?.filter((name) => name !== forbidden) }))
      .filter(({ resources }) => resources?.length > 0);
  const withRequests = async (act) => {
    const { result, requests } = await audited(plane, act);
    return { result, requests: requests.filter(isFromPlugin) };
  };

  before(async () => {
    roles = await shippedRoles(plane);
    await plane.create(
      ...["shop", "pay"].map((name) => ({ ...namespace(name), metadata: { name, labels: { team: name } } })),
    );
    const objects = shop().filter(({ kind }) => kind !== "ServiceCIDR");
    await Promise.all([createWithStatus(plane, ...objects.map(acceptable)), bind(plane, "guest", roles)]);
  });

  /** An agent's DaemonSet is the sign of its engine. */
  function useAgent(name, image, ...more) {
    const sets = "/apis/apps/v1/namespaces/kube-system/daemonsets";
    const spec = { containers: [{ name, image: `localhost/${image}` }] };
    const agent = agentSet(name, [2], spec);
    const pods = ["n1", "n2"].map((node) => acceptable(agentPod(name, node, { spec })));
    const podPaths = pods.map(({ metadata }) => `/api/v1/namespaces/kube-system/pods/${metadata.name}`);
    before(async () => {
      await createWithStatus(plane, agent, ...pods, ...more);
      await plane.api.request("PATCH", `${sets}/${name}/status`, { status: agent.status });
    });
    after(() => plane.api.delete([`${sets}/${name}`, ...podPaths]));
  }

  const deletePolicies = () => plane.api.delete(["/apis/networking.k8s.io/v1/namespaces/pay/networkpolicies"]);

  describe("without any", () => {
    it("costs one list for each namespace, and nothing that policies refer to", async () => {
      const { result, requests } = await withRequests(() => ask(SERVICE));
      assert.equal(result.verdict.state, "serves");
      const paths = requests.map(({ requestURI }) => requestURI.split("?")[0]);
      assert.deepEqual(
        paths.filter((path) => /policies|namespaces$|serviceaccounts|cilium\.io|calico/.test(path)),
        ["/apis/networking.k8s.io/v1/namespaces/pay/networkpolicies"],
      );
    });
  });

  describe("under Flannel, which enforces none", () => {
    useAgent("flannel", "flannel:v0.26.0");
    afterEach(deletePolicies);

    it("blocks nothing, and a watch sees the policy come and go", async () => {
      const watch = await startWatch(plane, "policies", "-A", "--grace=0", "--rule=policy-not-enforced");
      await plane.create(denyAll);
      const { state, because } = await ask(TRACE);
      assert.equal(state, "reaches", because);
      await watch.untilChange("ADDED policy-not-enforced pay/deny-all");
      await deletePolicies();
      await watch.untilChange("RESOLVED policy-not-enforced pay/deny-all");
    });
  });

  describe("with the kinds of every engine", () => {
    before(() => installDefinitions(plane.api, KINDS));
    after(() => removeDefinitions(plane.api, KINDS));
    afterEach(async () => {
      const collections = KINDS.map(
        ({ apiVersion, apiName, isNamespaced }) =>
          `/apis/${apiVersion}/${isNamespaced ? "namespaces/pay/" : ""}${apiName}`,
      );
      await Promise.all([plane.api.delete(collections), deletePolicies()]);
    });

    /** Asks each question with the shipped role, and again of a snapshot. Gives the answers, and the kinds that were listed. */
    async function answersBothWays() {
      const { result, requests } = await withRequests(() =>
        Promise.all([
          plane.plugin(["snapshot", "-A", "--token=guest-token"]),
          ...QUESTIONS.map((args) => ask([...args, "--token=guest-token"])),
        ]),
      );
      assert.deepEqual(
        requests.filter(({ responseStatus }) => responseStatus.code === 403).map(({ requestURI }) => requestURI),
        [],
      );
      const [{ stdout: input }, ...live] = result;
      const saved = await Promise.all(QUESTIONS.map((args) => ask([...args, "-f", "-"], { input })));
      const essence = ([trace, service, pod, policies]) => ({
        trace: { state: trace.state, because: trace.because, hops: trace.hops },
        verdict: service.verdict,
        ingress: pod.steps.find(({ id }) => id === "ingress-policy"),
        alarms: brief(policies).filter((line) => line.startsWith("error") || line.includes("policy-not-enforced")),
      });
      assert.deepEqual(essence(saved), essence(live));
      const listed = requests.flatMap(({ objectRef }) =>
        objectRef ? [objectRef.resource, objectRef.apiGroup ?? []].flat().join(".") : [],
      );
      return { ...essence(live), unlisted: (kinds) => kinds.map(kubectlName).filter((name) => !listed.includes(name)) };
    }

    /** Applies the policy that a denial suggests. */
    async function assertMends(trace, kind) {
      assert.equal(trace.state, "blocked");
      const { manifest } = problemOf(trace);
      assert.match(await apply(manifest), new RegExp(`^${kind}/\\S+ created`));
      assert.equal((await ask(TRACE)).state, "reaches");
    }

    describe("under Calico", () => {
      useAgent("calico-node", "calico/node:v3.30.0");

      it("names the NetworkPolicy that isolates a pod, and prints one that can be applied", async () => {
        await plane.create(denyAll);
        const { trace, verdict, ingress, alarms } = await answersBothWays();
        assert.deepEqual([trace.state, verdict.state, alarms], ["blocked", "fails", []]);
        for (const answer of [hopOf(trace, "ingress-policy"), verdict.because, ingress])
          assert.match(JSON.stringify(answer), /pay\/deny-all/);

        const [indented] = /^( +)apiVersion:.*\n(\1.*\n)+/m.exec((await plane.plugin(TRACE)).stdout);
        assert.match(await apply(indented), /created/);
        assert.equal((await ask(TRACE)).state, "reaches");
        assert.match(await apply(problemOf(trace).manifest), /unchanged|configured/);
        const other = await ask(["trace", "pod/kube-system/coredns-a", "10.244.2.20:8080"]);
        assert.equal(other.state, "blocked");
      });

      it("shows each fault of a policy in a watch, until a change to the policy or to a namespace mends it", async () => {
        const watch = await startWatch(plane, "policies", "-A", "--grace=0");
        const ingress = [{ from: [{ namespaceSelector: ofTeam("shop") }], ports: [{ port: 80 }] }];
        await plane.create(
          networkPolicy(
            "slip",
            { podSelector: {}, ingress, egress: [{ to: [EVERY_POD], ports: [{ port: 8080 }] }] },
            IN_PAY,
          ),
        );
        await watch.untilChange("ADDED policy-service-port pay/slip");
        await watch.untilChange("ADDED policy-blocks-dns pay/slip");
        await deletePolicies();
        await watch.untilChange("RESOLVED policy-service-port pay/slip");
        await watch.untilChange("RESOLVED policy-blocks-dns pay/slip");

        const ofNobody = [{ from: [{ namespaceSelector: { matchLabels: { trusted: "yes" } } }] }];
        await plane.create(networkPolicy("trusted", { podSelector: {}, ingress: ofNobody }, IN_PAY));
        await watch.untilChange("ADDED policy-selects-nothing pay/trusted");
        await plane.kubectl(["label", "namespace", "shop", "trusted=yes"]);
        await watch.untilChange("RESOLVED policy-selects-nothing pay/trusted");

        await plane.create(calicoPolicy("broken", { selector: "app = 'payments'" }, IN_PAY));
        await watch.untilChange("ADDED policy-invalid pay/broken");
      });

      it("follows its tiers and sets, and mends a denial in the tier that denies", async () => {
        await plane.create(
          fromShop,
          ofCalico("Tier", { name: "security" }, { order: 100, defaultAction: "Pass" }),
          ofCalico("GlobalNetworkSet", { name: "first-node", labels: { banned: "yes" } }, { nets: ["10.244.1.0/24"] }),
          ofCalico(
            "NetworkSet",
            { name: "office", namespace: "pay", labels: { office: "" } },
            { nets: ["192.0.2.0/24"] },
          ),
          globalPolicy("security.ban", {
            tier: "security",
            order: 10,
            namespaceSelector: "team == 'pay'",
            types: ["Ingress"],
            ingress: [{ action: "Deny", source: { selector: "banned == 'yes'" } }],
          }),
          calicoPolicy(
            "office",
            {
              ingress: [{ action: "Allow", source: { selector: "has(office)" } }],
              serviceAccountSelector: "!has(exempt)",
            },
            IN_PAY,
          ),
        );
        const { trace, verdict, alarms, unlisted } = await answersBothWays();
        assert.deepEqual(
          [verdict.state, alarms, unlisted([...OF_CALICO, ...ADMIN_POLICIES, ServiceAccount])],
          ["serves", [], []],
        );
        assert.match(trace.because, /security\.ban/);
        assert.equal((await ask(["trace", "pod/shop/checkout-b", "payments.pay:80"])).state, "reaches");
        await assertMends(trace, "networkpolicy.crd.projectcalico.org");
      });

      it("puts an admin policy before a NetworkPolicy, and tells of a kind that this release ignores", async () => {
        await plane.create(
          fromShop,
          adminPolicy("guard", { priority: 10, ...adminDenial }),
          clusterPolicy("ignored", { tier: "Admin", priority: 1, ...adminDenial }),
        );
        const [trace, policies] = await Promise.all([
          ask(TRACE),
          ask(["policies", "-A", "--rule=policy-not-enforced"]),
        ]);
        assert.match(trace.because, /AdminNetworkPolicy guard/);
        assert.deepEqual(
          policies.findings.map(({ object }) => object.name),
          ["ignored"],
        );
        await assertMends(trace, "adminnetworkpolicy.policy.networking.k8s.io");
      });

      it("suggests a patch for the one baseline policy", async () => {
        await plane.create(baselinePolicy("default", adminDenial));
        const [command] = problemOf(await ask(TRACE)).commands;
        await plane.kubectl(split(command).slice(1));
        assert.equal((await ask(TRACE)).state, "reaches");
      });

      for (const forbidden of ["namespaces", "networkpolicies"]) {
        it(`gives no answer but unknown to a user who may not list ${forbidden}`, async () => {
          await plane.create(fromShop);
          await grant(plane, [{ apiGroups: [""], resources: ["pods"], verbs: ["list"] }, ...rulesWithout(forbidden)]);
          const [admin, limited] = await Promise.all([ask(TRACE), ask([...TRACE, "--context=limited"])]);
          assert.deepEqual([admin.state, limited.state, limited.code], ["reaches", "unknown", 3]);
          assert.match(limited.because, new RegExp(`may not list ${forbidden}`));
        });
      }
    });

    describe("under Cilium", () => {
      useAgent(
        "cilium",
        "cilium/cilium:v1.18.0",
        configMap("kube-system/cilium-config", { "enable-policy": "default" }),
      );
      const checkout = { matchLabels: { "k8s:io.kubernetes.pod.namespace": "shop", app: "checkout" } };
      const payments = { matchLabels: { app: "payments" } };

      it("lets a deny rule win over an allowance", async () => {
        await plane.create(
          ciliumPolicy("open", { endpointSelector: {}, ingress: [{ fromEntities: ["cluster"] }] }, IN_PAY),
          clusterwidePolicy("ban", { endpointSelector: payments, ingressDeny: [{ fromEndpoints: [checkout] }] }),
        );
        const { trace, verdict, ingress, alarms, unlisted } = await answersBothWays();
        assert.deepEqual([trace.state, verdict.state, alarms], ["blocked", "serves", []]);
        assert.deepEqual(unlisted(OF_CILIUM), []);
        assert.match(trace.because, /CiliumClusterwideNetworkPolicy ban/);
        assert.match(JSON.stringify(ingress), /pay\/open/);
      });

      describe("with a rule that names Services of other namespaces", () => {
        const RULE = ["policies", "-n", "shop", "--grace=0", "--rule=policy-service-port"];
        const toServices = [
          { k8sService: { serviceName: "payments", namespace: "pay" } },
          { k8sService: { serviceName: "kube-dns", namespace: "kube-system" } },
        ];
        const egress = [{ toServices, toPorts: [{ ports: [{ port: "80" }, { port: "53" }] }] }];
        before(() => plane.create(ciliumPolicy("out", { endpointSelector: {}, egress })));
        after(() => plane.api.delete(["/apis/cilium.io/v2/namespaces/shop/ciliumnetworkpolicies"]));

        it("finds a Service's own port in it, beside a port that is right", async () => {
          assert.deepEqual(brief(await ask(RULE)), ["warning policy-service-port shop/out"]);
        });

        it("is not checked for a user who may not list those Services", async () => {
          await grant(plane, rulesWithout("services"));
          const { code, skipped } = await ask([...RULE, "--context=limited"]);
          assert.equal(code, 3);
          assert.match(skipped[0].reason, /may not list Services/i);
        });
      });

      it("mends an isolation, with a policy of its own kind for a node", async () => {
        await plane.create(ciliumPolicy("closed", { endpointSelector: {}, ingress: [{}] }, IN_PAY));
        await assertMends(await ask(TRACE), "networkpolicy.networking.k8s.io");
        const fromNode = ["trace", "node/n1", "10.244.2.20:8080"];
        assert.match(await apply(problemOf(await ask(fromNode)).manifest), /^ciliumnetworkpolicy/);
        assert.equal((await ask(fromNode)).state, "reaches");
      });
    });
  });
});
