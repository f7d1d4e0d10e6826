/** One machine for each kind of `--node-ip`. Each CNI returns first the family that the kubelet should put last. */
export const MACHINES = [
  { name: "unset", number: 11, nodeIP: "", cni: ["IPv6", "IPv4"] },
  { name: "v4", number: 12, nodeIP: "192.0.2.12", cni: ["IPv6", "IPv4"] },
  { name: "v6", number: 13, nodeIP: "2001:db8::13", cni: ["IPv4", "IPv6"] },
  { name: "any-v6", number: 14, nodeIP: "::", cni: ["IPv4", "IPv6"] },
  { name: "v4-v6", number: 15, nodeIP: "192.0.2.15,2001:db8::15", cni: ["IPv6", "IPv4"] },
  { name: "v6-v4", number: 16, nodeIP: "2001:db8::16,192.0.2.16", cni: ["IPv4", "IPv6"] },
];

export const nodeIPFlags = ({ nodeIP }) => (nodeIP ? [`--node-ip=${nodeIP}`] : []);
