/** Search by meaning: a coarse pass over one bit of each dimension, then exact scores for the best. */

const NUMBER_BYTES = 4;

export function unit(values: ArrayLike<number>): Float32Array {
  const vector = Float32Array.from(values);
  const length = Math.sqrt(dot(vector, vector)) || 1;
  return vector.map((value) => value / length);
}

export function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i]! * b[i]!;
  return sum;
}

/** A memory's number, then the signs of its vector. */
export function codeOf(n: number, vector: Float32Array): Uint8Array {
  const code = new Uint8Array(NUMBER_BYTES + Math.ceil(vector.length / 8));
  new DataView(code.buffer).setUint32(0, n);
  for (let i = 0; i < vector.length; i++) if (vector[i]! > 0) code[NUMBER_BYTES + (i >> 3)]! |= 1 << (i & 7);
  return code;
}

/** The numbers of the codes nearest to the query. The query keeps its magnitudes, which finds more than comparing bits. */
export function nearest(codes: Uint8Array, query: Float32Array, limit: number): number[] {
  const bytes = Math.ceil(query.length / 8);
  const width = NUMBER_BYTES + bytes;
  // What each value of each byte adds to a score.
  const table = new Float32Array(bytes * 256);
  for (let at = 0; at < table.length; at++) {
    const lowest = at & -at & 255;
    if (lowest) table[at] = table[at ^ lowest]! + (query[(at >> 8) * 8 + 31 - Math.clz32(lowest)] ?? 0);
  }
  const scores = new Float32Array(codes.length / width);
  for (let row = 0; row < scores.length; row++) {
    const start = row * width + NUMBER_BYTES;
    let score = 0;
    for (let byte = 0; byte < bytes; byte++) score += table[byte << 8 | codes[start + byte]!]!;
    scores[row] = score;
  }

  const least = scores.toSorted().at(-limit) ?? -Infinity;
  const rows: number[] = [];
  for (let row = 0; row < scores.length; row++) if (scores[row]! >= least) rows.push(row);
  const view = new DataView(codes.buffer, codes.byteOffset);
  return rows.sort((a, b) => scores[b]! - scores[a]!).slice(0, limit).map((row) => view.getUint32(row * width));
}
