// A video's poses, from what packing.py wrote into the page.

import { lastAtMost } from "./plot.js";

async function unpack({ bytes, count, unit }) {
  const packed = await fetch(`data:;base64,${bytes}`);
  const planes = new Uint8Array(await new Response(packed.body.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer());
  const values = new Float64Array(count);
  for (let row = 0, total = 0; row < count; row++) {
    let folded = 0;
    for (let at = planes.length - count + row; at >= 0; at -= count) folded = folded * 256 + planes[at];
    total += folded & 1 ? -(folded + 1) / 2 : folded / 2;
    values[row] = total * unit;
  }
  return values;
}

const unpackAll = (columns) => Promise.all(columns.map(unpack));

export class Tracks {
  static async load(data) {
    const [frames, times, ends, places] = await unpackAll([data.frames, data.times, data.ends, data.places]);
    const angles = await unpackAll(data.angles);
    const people = data.people.map(({ rows: [first, past], ...person }) => ({
      ...person,
      first,
      times: places.slice(first, past).map((place) => times[place]),
      ends: places.slice(first, past).map((place) => ends[place]),
      angles: angles.map((values) => values.subarray(first, past)),
    }));
    return Object.assign(new Tracks(), { data, frames, times, people, start: times[0], end: ends.at(-1) });
  }

  /** Which frame is on show at a time. */
  placeAt(time) {
    return Math.max(lastAtMost(this.times, time + 0.002), 0); // files round their times
  }

  /** The people in one frame, with a box and axes if the table has boxes. */
  async headsAt(place) {
    this.outlines ??= unpackAll(this.data.outlines);
    const outlines = await this.outlines, time = this.times[place];
    return this.people.flatMap(({ id, name, first, times, angles }) => {
      const row = lastAtMost(times, time);
      if (times[row] !== time) return [];
      const [x, y, w, h, ...points] = outlines.map((values) => values[first + row]), side = Math.max(w, h);
      const axes = [0, 2, 4, 6].map((at) => [x + w / 2 + side * points[at], y + h / 2 + side * points[at + 1]]);
      return [{ id, name, angles: angles.map((values) => values[row]), box: side ? [x, y, w, h] : null, axes }];
    });
  }
}
