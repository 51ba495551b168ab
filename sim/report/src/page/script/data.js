// Reads the data blocks that data.rs writes.

/** @param {Element} block */
export async function inflateBlock(block) {
  const text = atob(block.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/**
 * @param {Element} block
 * @returns {Promise<unknown>}
 */
export async function readJson(block) {
  return JSON.parse(new TextDecoder().decode(await inflateBlock(block)));
}
