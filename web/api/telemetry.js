import { route } from "../shell/route.js";
import { get } from "./client.js";
import { connected } from "./connection.js";

const INTERVAL_MS = 1000;

/**
 * Gives the server's figures each second, for as long as `element` can be seen.
 * @param {Element} element
 * @param {(telemetry: import("./types.js").Telemetry) => void} listener
 */
export function watchTelemetry(element, listener) {
  let asking = false;
  const ask = async () => {
    if (asking || !element.isConnected || document.hidden || !connected.value) return;
    asking = true;
    const telemetry = await get("/v1/telemetry").catch(() => null); // A lost connection has its own banner.
    asking = false;
    if (telemetry) listener(telemetry);
  };
  setInterval(ask, INTERVAL_MS);
  route.watch(() => setTimeout(ask));
}
