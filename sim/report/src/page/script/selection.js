// The one selection that every part of the page follows. The address keeps it, as in `report.html#job=3&from=0&to=900`.

/** @param {string} text */
const asWhole = (text) => (/^\d{1,15}$/.test(text) ? Number(text) : null);
/** @param {string} text */
const asWords = (text) => text.slice(0, 200) || null;

// How each field is read from an address. Ids are those that the page shows, and times are those of tasks.csv.
const FIELDS = {
  /** The run that is looked at. `null` is the one that the report is about. */
  variant: asWords,
  /** The run that it is held against. `null` is the report's own choice. */
  against: asWords,
  query: asWhole,
  job: asWhole,
  stage: asWhole,
  task: asWhole,
  moment: asWhole,
  /** Tells the offer rounds of one moment apart. */
  round: asWhole,
  /** The stretch of time that the timeline shows. */
  from: asWhole,
  to: asWhole,
  /** The timeline's first lane, and the one after its last. */
  top: asWhole,
  bottom: asWhole,
  pool: asWords,
  find: asWords,
  colour: asWords,
};

/** @typedef {{ [Name in keyof typeof FIELDS]: ReturnType<(typeof FIELDS)[Name]> }} PageSelection */
/** @typedef {(changed: Set<keyof PageSelection>) => void} Follower */

const FIELD_NAMES = /** @type {(keyof PageSelection)[]} */ (Object.keys(FIELDS));
/** Browsers refuse more than a few changes of the address in a second. */
const ADDRESS_PAUSE_MS = 300;
export const NOTHING_PICKED = { query: null, job: null, stage: null, task: null };

/** @param {string} hash */
export function parseAddress(hash) {
  const given = new URLSearchParams(hash.slice(1));
  return /** @type {PageSelection} */ (Object.fromEntries(FIELD_NAMES.map((name) => [name, FIELDS[name](given.get(name) ?? "")])));
}

/**
 * A field is `null` unless it is chosen. It is well formed, but may name something that the page lacks.
 * @type {Readonly<PageSelection>}
 */
export const selection = parseAddress(location.hash);

/** @type {Follower[]} */
const followers = [];
let addressTimer = 0;

/** @param {Partial<PageSelection>} changes the address that they would lead to, from the `#` on */
export function addressOf(changes) {
  const fields = Object.entries({ ...selection, ...changes }).filter(([, value]) => value !== null);
  return `#${new URLSearchParams(fields.map(([name, value]) => [name, String(value)]))}`;
}

/** @param {Follower} follower is called now, and after each change */
export function onSelection(follower) {
  followers.push(follower);
  follower(new Set(FIELD_NAMES));
}

/** @param {Partial<PageSelection>} changes a step that the browser's Back undoes */
export function select(changes) {
  if (addressOf(changes) === addressOf({})) return;
  if (addressTimer) writeAddress();
  history.pushState(null, "", wholeAddress(changes));
  applyChanges(changes);
}

/** @param {Partial<PageSelection>} changes one of many small steps, as in dragging or typing, which Back passes over */
export function adjust(changes) {
  applyChanges(changes);
  addressTimer ||= setTimeout(writeAddress, ADDRESS_PAUSE_MS);
}

/** @param {Partial<PageSelection>} changes a query, job, stage or task, in the place of whatever was picked before */
export function pick(changes) {
  select({ ...NOTHING_PICKED, ...changes });
}

/** @param {Partial<PageSelection>} changes */
function applyChanges(changes) {
  const changed = new Set(FIELD_NAMES.filter((name) => name in changes && changes[name] !== selection[name]));
  Object.assign(selection, changes);
  if (changed.size) followers.forEach((follower) => follower(changed));
}

/** @param {Partial<PageSelection>} changes in a notebook's frame, a bare `#…` would be taken to mean the notebook */
function wholeAddress(changes) {
  return location.href.split("#")[0] + addressOf(changes);
}

function writeAddress() {
  cancelAddress();
  history.replaceState(null, "", wholeAddress({}));
}

function cancelAddress() {
  clearTimeout(addressTimer);
  addressTimer = 0;
}

addEventListener("popstate", () => {
  cancelAddress();
  applyChanges(parseAddress(location.hash));
});
