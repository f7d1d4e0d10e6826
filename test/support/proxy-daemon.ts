// An HTTP proxy to run on a full cluster's own network, which the test process cannot join. Prints its address.
import { ADVERTISED_ADDRESS } from "../cluster/control-plane.ts";
import { httpProxy } from "./middlemen.ts";

const ignore = () => {};
console.log(`http://127.0.0.1:${await httpProxy({ onClose: ignore }, ignore, { upstream: ADVERTISED_ADDRESS })}`);
