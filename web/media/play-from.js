import { keyed, rekeyed } from "../api/client.js";

/** @type {Map<WeakRef<HTMLMediaElement>, string>} Those on a screen that is not shown are not in the document. */
const players = new Map();

rekeyed.listen(() => {
  for (const [player, path] of players) player.deref()?.setAttribute("src", keyed(path));
});

/**
 * Gives a player its source. It fetches that bit by bit, so its address follows the key.
 * @template {HTMLMediaElement} T
 * @param {string} source A path on the server, or a blob's address.
 * @param {T} media
 */
export function playFrom(source, media) {
  for (const player of players.keys()) if (!player.deref()) players.delete(player);
  const onServer = source.startsWith("/");
  if (onServer) players.set(new WeakRef(media), source);
  media.src = onServer ? keyed(source) : source;
  return media;
}
