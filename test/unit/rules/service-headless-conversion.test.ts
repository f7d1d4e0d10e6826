import { componentPod, dualStackHeadless, node, service } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const headless = dualStackHeadless("db");
const info = { on: "db", severity: "info" };
const onRelease = (release, expected) => [[headless], { ...expected, args: ["--server-version", release] }];

describeRule("service-headless-conversion", {
  flags: {
    "1.20.11": onRelease("1.20.11", info),
    "1.21.5": onRelease("v1.21.5-eks-bc4871b", info),
    "1.22.2": onRelease("1.22.2", info),
    "one old apiserver among several, by image tag": [
      [
        headless,
        componentPod("kube-apiserver", { name: "a", tag: "v1.22.3" }),
        componentPod("kube-apiserver", { name: "b", tag: "v1.21.2@sha256:00" }),
      ],
      { ...info, says: /kube-system\/b runs an image tagged v1\.21\.2/ },
    ],
  },
  accepts: {
    "1.20.12": onRelease("1.20.12"),
    "1.21.6": onRelease("1.21.6"),
    "1.22.3": onRelease("1.22.3"),
    "a later line without its patch number": onRelease("1.23"),
    "one family, whatever the release": [service("db", ["None"])],
  },
  skips: {
    "on a kubelet's word": [
      [headless, node("n1", undefined, { version: "v1.21.2" })],
      { code: "unknown-fact", says: /--server-version/ },
    ],
    "on a tag that is no release": [
      [headless, componentPod("kube-apiserver", { tag: "1.0" })],
      { code: "unknown-fact" },
    ],
    "where the missing patch number decides": onRelease("1.21", { code: "unknown-fact" }),
  },
});
