import { agentPod } from "../../support/networks.ts";
import { CNI_FAILED, event, node, pod, sandbox, secondsAgo, waitingPod } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const TIMED_OUT = "Failed to create pod sandbox: rpc error: code = DeadlineExceeded desc = ";
const web = waitingPod("web", { meta: { uid: "u1" } });
const after = (...events) => [node("n1"), web, ...events.map((args) => event(web, ...args))];
const failed = (message, at) => ["FailedCreatePodSandBox", message, at];
const stuck = (severity, says) => ({ on: "web", severity, says });
const mirror = waitingPod("web", { meta: { uid: "u2" }, annotations: { "kubernetes.io/config.hash": "u1" } });
const old = waitingPod("web", { conditions: [] });
const running = pod("web", ["10.244.0.5"]);

function onAWS(env, served = [pod("a", ["100.64.0.2"]), pod("shop/b", ["100.64.0.3"])]) {
  const waiting = waitingPod("web");
  return [
    node("n1", undefined, { status: { capacity: { pods: "17" } } }),
    agentPod("kube-system/aws-node-x", { "k8s-app": "aws-node" }, { env }),
    pod("shop/done", [], { status: { phase: "Succeeded" } }),
    ...served,
    waiting,
    event(waiting, "FailedCreatePodSandBox", `${CNI_FAILED}add cmd: failed to assign an IP address to container`),
  ];
}

describeRule("pod-sandbox-stuck", {
  flags: {
    "a node on AWS that accepts more pods than it has IPs": [
      onAWS({ AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: "true" }),
      {
        on: "web",
        severity: "error",
        args: ["--complete"],
        says: /after 2 pods, although its maxPods is 17. Custom networking is on[^]*lower maxPods to 3/,
      },
    ],
    "a node on AWS where no pod has got an IP": [
      onAWS({}, []),
      { on: "web", severity: "error", args: ["--complete"], says: /maxPods is 17\.\nNo pod has got an IP/ },
    ],
    "a node on AWS, without counting pods that plain files may lack": [
      onAWS({}, []),
      { on: "web", severity: "error", says: /has no IP left there, although its maxPods is 17\.\nFirst check/ },
    ],
    "containerd's CNI failure, without the sandbox id": [
      after(failed(CNI_FAILED + "no bridge")),
      stuck("error", /says "failed to setup network for sandbox: no bridge"/),
    ],
    "CRI-O's": [after(failed("failed to create pod network sandbox k8s_web")), stuck("error", /CNI fails/)],
    "dockershim's": [after(failed("networkPlugin cni failed to set up pod")), stuck("error", /CNI fails/)],
    "a range that has run out": [
      after(failed(CNI_FAILED + "no IP addresses available in range set")),
      stuck("error", /run out of IPs/),
    ],
    "a plugin's own words": [
      after(failed('plugin type="bridge" failed (add): no bridge')),
      stuck("error", /CNI fails/),
    ],
    "a CNI that returned no address": [after(failed("failed to find network info for sandbox")), stuck("error")],
    "a node without a network": [after(["NetworkNotReady"]), stuck("error", /net\.d/)],
    "a missing ConfigMap as info": [
      after(["FailedMount", 'configmap "settings" not found']),
      stuck("info", /"settings" not found/),
    ],
    "a missing pause image as info": [
      after(failed("failed to get sandbox image")),
      stuck("info", /does not blame the CNI/),
    ],
    "a pause image that times out as info": [
      after(failed(`${TIMED_OUT}failed to get sandbox image: context deadline exceeded`)),
      stuck("info"),
    ],
    "a CNI that times out": [after(failed(CNI_FAILED + "context deadline exceeded")), stuck("error")],
    ...Object.fromEntries(
      [
        `${TIMED_OUT}context deadline exceeded`,
        'failed to reserve sandbox name "web_default_u1_0"',
        "error reserving pod name k8s_web_default_u1_0 for id 1f: name is reserved",
        "Failed create pod sandbox.",
      ].map((message) => [`as a warning: ${message}`, [after(failed(message)), stuck("warning", /does not say why/)]]),
    ),
    "no event as a warning": [after(), stuck("warning", /nothing says why/)],
    "by the newest staged event": [
      after(failed(CNI_FAILED), ["FailedMount", "", secondsAgo(500)], ["SandboxChanged", "", secondsAgo(400)]),
      stuck("info", /volume/),
    ],
    "by the later stage on a tie": [after(failed(CNI_FAILED), ["FailedMount"]), stuck("error", /CNI/)],
    "without the events of an earlier pod of that name": [
      [...after(), event(waitingPod("web", { meta: { uid: "u0" } }), "FailedMount")],
      stuck("warning"),
    ],
    "a static pod by its hash": [[node("n1"), mirror, event(web, "NetworkNotReady")], stuck("error")],
    "a pod without IP on a kubelet without the condition": [[node("n1"), old], { ...stuck("warning"), reported: [] }],
    "a lost sandbox whose IP is remembered": [
      [node("n1"), waitingPod("web", { phase: "Running", ips: ["10.244.0.5"] })],
      stuck("warning"),
    ],
    "a new pod as settling": [[node("n1"), waitingPod("web", { created: secondsAgo(30) })], stuck("info", /settle/)],
  },
  skips: {
    "on a node that the files lack": [[node("n2"), web], { code: "not-in-input", says: /may lack some nodes/ }],
  },
  accepts: {
    "a pull after earlier failures": [
      after(failed(CNI_FAILED), ["Pulling", "", secondsAgo(500)]),
      { besides: ["info pod-sandbox-condition web"] },
    ],
    "a pull on a kubelet without the condition": [node("n1"), old, event(old, "Pulling")],
    "old failures of a pod that runs": [node("n1"), running, event(running, ...failed(CNI_FAILED))],
    "a pod that has its sandbox and cannot pull": [
      node("n1"),
      waitingPod("web", { ips: ["10.244.0.5"], conditions: [sandbox("True")] }),
    ],
    "a hostNetwork pod without the condition": [node("n1"), waitingPod("web", { hostNetwork: true, conditions: [] })],
    "an unscheduled pod": [node("n1"), waitingPod("web", { on: "" })],
  },
});
