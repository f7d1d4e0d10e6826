import {
  corefile,
  dnsPod,
  dnsService,
  dnsSlice,
  FORWARD,
  kubeletSettings,
  KUBERNETES,
  runningDNS,
  server,
} from "../../support/dns.ts";
import { configMap, node } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";
import { unready } from "../../support/serving.ts";

const running = (text, ...more) => [node("n1"), ...runningDNS, corefile(text), ...more];
const crashing = (text) => [
  node("n1"),
  dnsService,
  dnsPod(unready({ waiting: { reason: "CrashLoopBackOff" } })),
  dnsSlice(false),
  corefile(text),
];
const LOOP = '[FATAL] plugin/loop: Loop (127.0.0.1:40001 -> :53) detected for zone ".", see the manual';
const exited = (reason, message) => [
  node("n1"),
  dnsService,
  dnsPod(unready({ waiting: { reason: "CrashLoopBackOff" } }, { lastState: { terminated: { reason, message } } })),
  dnsSlice(false),
];
const found = (severity, says) => ({ on: "kube-system/kube-dns", severity, says });
const unclosed = server("health {", "lameduck 5s", KUBERNETES, FORWARD);
const importing = `${server(KUBERNETES, FORWARD, "import custom/*.override")}import custom/*.server`;

describeRule("service-dns-config", {
  flags: {
    "a missing brace, with crashing pods": [crashing(unclosed), found("error", /brace on line 1 has no partner/)],
    "a missing brace, while older pods serve": [running(unclosed), found("warning", /when the DNS pods restart/)],
    "a broken file that is imported": [
      running(importing, configMap("kube-system/coredns-custom", { "corp.server": "corp:53 {\n}\n}" })),
      found("warning", /corp\.server does not parse[^]*edit configmap coredns-custom/),
    ],
    "another domain than the kubelets'": [
      running(server(KUBERNETES, FORWARD, "reload"), kubeletSettings("10.96.0.10", "k8s.example")),
      found("error", /domain k8s\.example, but for cluster\.local/),
    ],
    "no kubernetes plugin": [running(server(FORWARD)), found("warning", /no kubernetes plugin/)],
    "hosts without fallthrough": [
      running(server("hosts {", "192.0.2.7 git.example.com", "}", KUBERNETES, FORWARD, "reload")),
      found("error", /hosts plugin without fallthrough/),
    ],
    "forwarding to loopback": [
      crashing(server(KUBERNETES, "forward . 127.0.0.53", "loop")),
      found("error", /127\.0\.0\.53, which is CoreDNS itself/),
    ],
    "forwarding to its own Service": [running(server(KUBERNETES, "forward . 10.96.0.10:53")), found("warning", /loop/)],
    "a loop in a termination message, without the Corefile": [
      exited("Error", LOOP),
      found("error", /loop[^]*resolvConf/),
    ],
    "a loop through another server": [
      [
        ...exited("Error", LOOP.replace('"."', '"corp.example."')),
        corefile(`corp.example {\nforward . 192.0.2.53\nloop\n}\n${server(KUBERNETES, FORWARD)}`),
      ],
      found("error", /for corp\.example come back.*\nAfter forward[^]*forwards to 192\.0\.2\.53/),
    ],
  },
  accepts: {
    "a crash for another reason": [
      [...exited("Error", "plugin/loop: unknown property"), corefile(server(KUBERNETES, FORWARD))],
      { besides: ["error service-dns-down kube-system/kube-dns"] },
    ],
    "a loop that a ready pod has left behind": [
      node("n1"),
      dnsService,
      dnsPod({
        status: {
          containerStatuses: [
            {
              name: "coredns",
              ready: true,
              state: { running: {} },
              lastState: { terminated: { reason: "Error", message: LOOP } },
            },
          ],
        },
      }),
      dnsSlice(),
      corefile(server(KUBERNETES, FORWARD)),
    ],
    "the usual file": running(server(KUBERNETES, FORWARD), kubeletSettings()),
    "imports of files that are not there": running(importing),
    "another domain, if the kubelets' is unknown": running(server("kubernetes k8s.example", FORWARD)),
    "a server of its own for the domain": running(
      `cluster.local {\nkubernetes\n}\n${server(FORWARD)}`,
      kubeletSettings(),
    ),
    "hosts for one zone": running(server("hosts /etc/hosts example.com", KUBERNETES, FORWARD)),
    "an import that is unseen": running(server("import /etc/more/kubernetes.conf", FORWARD)),
    "a sidecar at another port": running(server(KUBERNETES, "forward . 127.0.0.1:5301")),
    "a last brace that closes two blocks": running(`.:53 {\n${FORWARD}\n${KUBERNETES}`),
  },
  skips: { "without the ConfigMap": [runningDNS, { code: "not-in-input", says: /kube-system\/coredns/ }] },
});
