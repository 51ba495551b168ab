// Small sums on rows and ranges.

/**
 * @param {number} value
 * @param {number} least wins if it is above `most`
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.max(Math.min(value, most), least);
}

/**
 * The rows, of the first `count`, that pass.
 * @param {number} count
 * @param {(row: number) => unknown} passes
 */
export function rowsWhere(count, passes = () => true) {
  const rows = [];
  for (let row = 0; row < count; row++) if (passes(row)) rows.push(row);
  return rows;
}

/**
 * The first of the rows with the greatest size, or -1 if there are none.
 * @param {Iterable<number>} rows
 * @param {(row: number) => number} size
 */
export function greatest(rows, size) {
  let [best, most] = [-1, -Infinity];
  for (const row of rows) if (size(row) > most) [best, most] = [row, size(row)];
  return best;
}
