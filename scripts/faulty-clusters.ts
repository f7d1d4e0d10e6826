// The tests' faulty clusters, for scripts. Tests have no types, so the path is one that the type checker does not follow.
const PATH = "../test/support/faulty-clusters.ts";

interface FaultyClusters {
  readonly AS_OF: readonly string[];
  readonly LARGE_FLAGS: readonly string[];
  readonly fullCalicoPool: () => object[];
  readonly largeFaultyCluster: (nodeCount: number) => object[];
}

export const { AS_OF, LARGE_FLAGS, fullCalicoPool, largeFaultyCluster } = (await import(PATH)) as FaultyClusters;
