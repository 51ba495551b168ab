// Reads what packing.rs writes.

const unzigzag = (value) => (value % 2 ? -(value + 1) / 2 : value / 2);

function runningSum(differences) {
  let total = 0;
  return differences?.map((difference) => (total += unzigzag(difference)));
}

async function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

// A run whose attempts are columns, sorted by lane and then by launch.
async function unpack(base64) {
  const bytes = await inflate(base64);
  let offset = bytes.indexOf(10) + 1;
  const run = JSON.parse(new TextDecoder().decode(bytes.subarray(0, offset)));
  const columns = {};
  for (const [name, width] of run.columns) {
    const values = (columns[name] = new Float64Array(run.rows));
    for (let byte = 0, scale = 1; byte < width; byte++, scale *= 256) {
      for (let row = 0; row < run.rows; row++) values[row] += bytes[offset++] * scale;
    }
  }
  run.launch = new Float64Array(run.rows);
  run.finish = new Float64Array(run.rows);
  for (let row = 0, end = 0; row < run.rows; row++) {
    run.launch[row] = end + unzigzag(columns.gap[row]);
    run.finish[row] = end = run.launch[row] + columns.duration[row];
  }
  run.lane = Uint32Array.from(runningSum(columns.lane));
  run.group = Uint32Array.from(runningSum(columns.group));
  run.id = runningSum(columns.id);
  run.partition = columns.partition;
  const flags = Uint8Array.from(columns.flags);
  run.outcome = flags.map((bits) => bits & 7);
  run.level = flags.map((bits) => (bits >> 3) & 7);
  run.speculative = flags.map((bits) => bits >> 6);
  run.lanes = 0;
  run.tracks = run.tracks.map(([name, lanes]) => ({ name, firstLane: run.lanes, endLane: (run.lanes += lanes) }));
  return run;
}
