// Starts an HTTP proxy and prints its address. It is a program of its own because it has to run on a full cluster's
// network, which the test process cannot join.
import { ADVERTISED_ADDRESS } from "../../cluster/control-plane.ts";
import { httpProxy } from "./middlemen.ts";

const ignore = () => {};
console.log(`http://127.0.0.1:${await httpProxy({ onClose: ignore }, ignore, { upstream: ADVERTISED_ADDRESS })}`);
