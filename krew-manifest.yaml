# The source of release/network-inspect.yaml, and not installable as it stands.
# `npm run package` fills in the placeholders ${VERSION}, ${BASE_URL} and ${SHA256},
# and leaves out each platform that has no archive.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: network-inspect
spec:
  version: v${VERSION}
  shortDescription: Find wrong pod, node and Service addresses
  description: |
    Reruns Kubernetes' own pod IP sorting, node-ip matching and ClusterIP checks
    on a cluster's objects, and shows where the reported status differs from the
    computed one, with the cause and the fix. It also finds pools of CNIs and load
    balancers that are full, leak or overlap. It changes nothing in the cluster.
  platforms:
    - selector:
        matchLabels: { os: linux, arch: amd64 }
      uri: ${BASE_URL}/kubectl-network-inspect_${VERSION}_linux_amd64.tar.gz
      sha256: ${SHA256}
      bin: kubectl-network-inspect
    - selector:
        matchLabels: { os: linux, arch: arm64 }
      uri: ${BASE_URL}/kubectl-network-inspect_${VERSION}_linux_arm64.tar.gz
      sha256: ${SHA256}
      bin: kubectl-network-inspect
    - selector:
        matchLabels: { os: darwin, arch: amd64 }
      uri: ${BASE_URL}/kubectl-network-inspect_${VERSION}_darwin_amd64.tar.gz
      sha256: ${SHA256}
      bin: kubectl-network-inspect
    - selector:
        matchLabels: { os: darwin, arch: arm64 }
      uri: ${BASE_URL}/kubectl-network-inspect_${VERSION}_darwin_arm64.tar.gz
      sha256: ${SHA256}
      bin: kubectl-network-inspect
    - selector:
        matchLabels: { os: windows, arch: amd64 }
      uri: ${BASE_URL}/kubectl-network-inspect_${VERSION}_windows_amd64.zip
      sha256: ${SHA256}
      bin: kubectl-network-inspect.exe
