// The drawing that the video report and the live page share. It is SVG, so page.css colours it.
//
// A track is { times, ends, angles: [yaw, pitch, roll], events }. Each row stands until its end,
// and an event is { kind, label, start, end }. A view is { start, end, limit }: seconds and degrees.

const ANGLES = ["yaw", "pitch", "roll"];
const LIMITS = [15, 30, 45, 60, 90, 120, 180];
const STEPS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];
const LEFT = 56, TOP = 7, BAND = 15, AXIS = 18, COLUMN = 2;

/** Seconds as a player shows them: 1:05, or 1:02:05. */
export function clock(seconds, digits = 0) {
  const scale = 10 ** digits, total = Math.floor(seconds * scale + 1e-6) / scale;
  const [hours, minutes] = [Math.floor(total / 3600), Math.floor(total / 60) % 60];
  const rest = (total % 60).toFixed(digits).padStart(digits ? 3 + digits : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

export const fixed = (value, digits = 0) => (Number(value.toFixed(digits)) + 0).toFixed(digits);

/** The index of the last of the rising `values` that is at most `value`, or -1. */
export function lastAtMost(values, value) {
  let low = 0, high = values.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

function shape(name, attributes, ...content) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...content);
  return element;
}

const path = (kind, d) => shape("path", { class: kind, d });
const label = (x, y, anchor, text) => shape("text", { x, y, "text-anchor": anchor }, text);
const bar = (x, y, width, height) => `M${x} ${y}h${width}v${height}h${-width}z`;
const wrapped = (degrees) => (Math.abs(degrees) > 180 ? degrees - 360 * Math.round(degrees / 360) : degrees);
const rowsIn = ({ times }, { start, end }) => [Math.max(lastAtMost(times, start), 0), lastAtMost(times, end) + 1];

/** A round number of degrees that holds every angle of the tracks between two times. */
export function limitOf(tracks, view) {
  let largest = 0;
  for (const track of tracks) {
    const [first, past] = rowsIn(track, view);
    for (const values of track.angles) {
      for (let row = first; row < past; row++) largest = Math.max(largest, Math.abs(values[row]));
    }
  }
  return LIMITS.find((limit) => limit >= 1.05 * largest) ?? (largest > 180 ? 360 : 180);
}

/** One person's angles over time, above bands of events. `bands` maps a name to its kinds. */
export class TimePlot {
  constructor(svg, bands, height) {
    Object.assign(this, { svg, bands: Object.entries(bands), height });
    this.bottom = TOP + height + 5 + BAND * this.bands.length;
    this.cursor = path("cursor", "");
    this.brush = path("brush", "");
    svg.style.height = `${this.bottom + AXIS}px`;
  }

  x(time) {
    return LEFT + ((time - this.view.start) / (this.view.end - this.view.start)) * (this.width - LEFT);
  }

  /** The time under a pointer, and the event there, if any. */
  at({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    const share = Math.min(Math.max((x - LEFT) / (this.width - LEFT), 0), 1);
    const kinds = this.bands[Math.floor((y - this.bandTop(0)) / BAND)]?.[1] ?? [];
    const under = ({ kind, start, end }) => kinds.includes(kind) && this.x(start) - 3 <= x && x <= this.x(end) + 3;
    return { time: this.view.start + share * (this.view.end - this.view.start), event: this.track.events.findLast(under) };
  }

  bandTop(index) {
    return TOP + this.height + 5 + BAND * index;
  }

  mark(time) {
    const inView = this.view && time >= this.view.start && time <= this.view.end;
    this.cursor.setAttribute("d", inView ? `M${this.x(time)} 0V${this.bottom}` : "");
  }

  select(from, to) {
    this.brush.setAttribute("d", from === undefined ? "" : bar(this.x(from), 0, this.x(to) - this.x(from), this.bottom));
  }

  draw(track, view, width = this.svg.clientWidth || 600) {
    Object.assign(this, { track, view, width });
    const y = (degrees) => +(TOP + (this.height / 2) * (1 - degrees / view.limit)).toFixed(1);
    const runs = this.runs(), inner = this.width - LEFT;
    const box = { x: LEFT, width: inner, height: this.bottom, viewBox: `${LEFT} 0 ${inner} ${this.bottom}` };
    this.svg.setAttribute("viewBox", `0 0 ${this.width} ${this.bottom + AXIS}`);
    this.svg.replaceChildren(
      this.absences(runs),
      ...this.axes(y),
      shape("svg", box, ...ANGLES.flatMap((name, angle) => curve(name, angle, runs, y)), ...this.events()),
      this.brush,
      this.cursor,
    );
  }

  /** Stretches in view, each a list of narrow columns with the mean and extremes of their rows. */
  runs() {
    const { times, ends, angles } = this.track, [first, past] = rowsIn(this.track, this.view), runs = [];
    let run, column;
    for (let row = first; row < Math.min(past + 1, times.length); row++) {
      const x = this.x(times[row]);
      if (!run || x - run.to > 1) runs.push((run = { from: x, columns: [] }));
      if (!run.columns.length || x - column.x >= COLUMN) {
        run.columns.push((column = { x, row, count: 0, sum: [0, 0, 0], low: [360, 360, 360], high: [-360, -360, -360] }));
      }
      run.to = this.x(ends[row]);
      column.count++;
      for (let angle = 0; angle < 3; angle++) {
        const origin = angles[angle][column.row], value = origin + wrapped(angles[angle][row] - origin);
        column.sum[angle] += value;
        if (value < column.low[angle]) column.low[angle] = value;
        if (value > column.high[angle]) column.high[angle] = value;
      }
    }
    return runs;
  }

  absences(runs) {
    const inside = (x) => Math.min(Math.max(x, LEFT), this.width);
    const starts = [LEFT, ...runs.map((run) => inside(run.to))], ends = [...runs.map((run) => inside(run.from)), this.width];
    return path("absent", starts.map((x, index) => bar(x, TOP, Math.max(ends[index] - x, 0), this.height)).join(""));
  }

  axes(y) {
    const { start, end, limit } = this.view, parts = [];
    const step = STEPS.find((step) => this.x(start + step) - LEFT >= 64) ?? end - start;
    let grid = "";
    for (const degrees of [-limit, 0, limit]) {
      grid += `M${LEFT} ${y(degrees)}H${this.width}`;
      parts.push(label(LEFT - 4, y(degrees) + (degrees < 0 ? 1 : 4), "end", `${degrees}°`));
    }
    for (let count = Math.ceil(Math.max(start, 0) / step); count * step <= end; count++) {
      const x = this.x(count * step), anchor = x > this.width - 24 ? "end" : "middle";
      grid += `M${x} ${TOP}V${this.bottom + 3}`;
      parts.push(label(x, this.bottom + 14, anchor, clock(count * step, step < 1 ? 1 : 0)));
    }
    const names = this.bands.map(([name], index) => label(LEFT - 4, this.bandTop(index) + 10, "end", name));
    return [path("grid", grid), ...parts, ...names];
  }

  events() {
    const shown = this.track.events.filter(({ start, end }) => end >= this.view.start && start <= this.view.end);
    return this.bands.flatMap(([, kinds], index) => kinds.flatMap((kind) => {
      const top = this.bandTop(index), names = [];
      const bars = shown.filter((event) => event.kind === kind).map((event) => {
        const x = Math.max(this.x(event.start), LEFT), width = Math.min(this.x(event.end), this.width) - x;
        if (width > 7 * event.label.length + 6) names.push(shape("text", { class: "on-band", x: x + 3, y: top + 10 }, event.label));
        return bar(x, top, Math.max(width, 2), BAND - 2);
      });
      return [path(kind, bars.join("")), ...names];
    }));
  }
}

// Where a column holds many frames, the line is their mean and the tint their range.
// A head that turns right round leaves at 180 degrees, and comes back at -180.
function curve(name, angle, runs, y) {
  let line = "", spread = "";
  for (const { columns } of runs) {
    let last;
    for (const { x, sum, low, high, count } of columns) {
      const at = x.toFixed(1), mean = wrapped(sum[angle] / count);
      line += `${last === undefined ? "M" : Math.abs(mean - last) > 180 ? "h.1M" : "L"}${at} ${y(mean)}`;
      last = mean;
      for (const turn of count > 1 ? [-360, 0, 360] : []) {
        const from = Math.max(low[angle] + turn, -180), to = Math.min(high[angle] + turn, 180);
        if (from <= to) spread += `M${at} ${y(from)}V${y(to)}`;
      }
    }
    line += "h.1";
  }
  return [path(`spread ${name}`, spread), path(`curve ${name}`, line)];
}

/** The time spent at each yaw and pitch. Left is the left of the picture. */
export function drawMap(svg, track, view) {
  const CELLS = 21, SIDE = 5, SHADES = 6, [left, top, size] = [34, TOP, CELLS * SIDE], { limit } = view;
  const cell = (degrees) => Math.min(Math.floor((CELLS * (1 - degrees / limit)) / 2), CELLS - 1);
  const [first, past] = rowsIn(track, view), [yaw, pitch] = track.angles, seconds = new Float64Array(CELLS ** 2);
  for (let row = first; row < past; row++) {
    const inView = Math.min(track.ends[row], view.end) - Math.max(track.times[row], view.start);
    seconds[cell(pitch[row]) * CELLS + cell(yaw[row])] += Math.max(inView, 0);
  }
  const most = Math.max(...seconds), shades = Array(SHADES).fill("");
  seconds.forEach((time, index) => {
    const [x, y] = [left + SIDE * (index % CELLS), top + SIDE * Math.floor(index / CELLS)];
    if (time) shades[Math.ceil(SHADES * Math.sqrt(time / most)) - 1] += bar(x, y, SIDE, SIDE);
  });
  svg.setAttribute("viewBox", `0 0 ${left + size + 2} ${top + size + AXIS}`);
  svg.replaceChildren(
    path("grid", `${bar(left, top, size, size)}M${left} ${top + size / 2}h${size}M${left + size / 2} ${top}v${size}`),
    ...shades.map((d, shade) => shape("path", { class: "yaw", d, opacity: (shade + 1) / SHADES })),
    label(left - 3, top + 8, "end", `${limit}°`),
    label(left - 3, top + size / 2 + 4, "end", "pitch"),
    label(left - 3, top + size, "end", `${-limit}°`),
    label(left, top + size + 13, "start", `${limit}°`),
    label(left + size / 2, top + size + 13, "middle", "yaw"),
    label(left + size, top + size + 13, "end", `${-limit}°`),
  );
}

/** Each head is { id, name, box, axes: [origin, ...tips], chosen }, in a picture of this size. */
export function drawHeads(svg, heads, width, height) {
  const pixel = Math.max(width / (svg.clientWidth || width), height / (svg.clientHeight || height));
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  svg.replaceChildren(...heads.map(({ id, name, box: [x, y, w, h], axes: [origin, ...tips], chosen }) => {
    const text = heads.length > 4 && w < 7 * name.length * pixel ? String(id) : name; // in a crowd, names would overlap
    const place = { x: x + w / 2, y: Math.max(y - 4 * pixel, 13 * pixel), "font-size": 13 * pixel, "text-anchor": "middle" };
    return shape(
      "g",
      { "data-id": id, class: chosen ? "chosen" : "" },
      shape("rect", { x, y, width: w, height: h }),
      ...tips.map((tip, axis) => path(`axis-${axis}`, `M${origin}L${tip}`)),
      shape("text", place, text),
    );
  }));
}
