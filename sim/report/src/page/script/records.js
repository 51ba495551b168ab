// Reads the tables that records.rs writes.

import { inflateBlock } from "./data.js";

/** @typedef {{ name: string, width: number, steps: boolean, words: boolean }} PackedColumn */

/**
 * Each table has its number of `rows`, and an array for each column.
 * @param {Element} block
 * @returns {Promise<Record<string, unknown>>}
 */
export async function readRecords(block) {
  const bytes = await inflateBlock(block);
  let offset = bytes.indexOf(10) + 1;
  /** @type {{ words: string[], tables: { name: string, rows: number, columns: PackedColumn[] }[] }} */
  const { words, tables } = JSON.parse(new TextDecoder().decode(bytes.subarray(0, offset)));
  return Object.fromEntries(tables.map(({ name, rows, columns }) => {
    const filled = columns.map((column) => {
      const numbers = readColumn(bytes.subarray(offset, (offset += rows * column.width)), rows, column);
      return [column.name, column.words ? lookUpWords(numbers, words) : numbers];
    });
    return [name, { rows, ...Object.fromEntries(filled) }];
  }));
}

/**
 * @param {Uint8Array} bytes
 * @param {number} rows
 * @param {PackedColumn} column
 */
function readColumn(bytes, rows, { width, steps }) {
  const numbers = new Float64Array(rows);
  for (let row = 0, before = 0; width && row < rows; row++) {
    let upper = 0;
    for (let byte = width - 1; byte > 0; byte--) upper = upper * 256 + bytes[byte * rows + row];
    const half = upper * 128 + (bytes[row] >> 1);
    numbers[row] = (bytes[row] & 1 ? -half - 1 : half) + before;
    if (steps) before = numbers[row];
  }
  return numbers;
}

/**
 * @param {Float64Array} positions
 * @param {string[]} words
 */
function lookUpWords(positions, words) {
  const found = new Array(positions.length);
  for (let row = 0; row < positions.length; row++) found[row] = words[positions[row]];
  return found;
}
