// What the page shows of the heads: the picture, the table, the plot and the events.

import { TimePlot, clock, drawHeads, fixed, limitOf } from "./shared/plot.js";

const PLOT_SECONDS = 15;
const BANDS = { gesture: ["nod", "shake", "tilt"], attention: ["away"] };

export const $ = (id) => document.getElementById(id);
const element = (name, textContent, className = "") => Object.assign(document.createElement(name), { textContent, className });
const nameOf = (id) => `Person ${id}`;

export class Display {
  constructor() {
    this.plot = new TimePlot($("plot"), BANDS, 110);
    new ResizeObserver(() => this.draw()).observe($("stage"));
    this.clear();
  }

  clear() {
    Object.assign(this, { heads: [], moments: [], events: [], followed: null, chosen: null, running: true });
    $("gestures").replaceChildren();
    $("view").hidden = true;
    this.draw();
  }

  choose(id) {
    this.chosen = id;
    this.followed = id ?? this.followed;
    for (const event of this.events) this.list(event);
    this.draw();
  }

  show(picture, { heads, followed, time_s: time }, still) {
    Object.assign(this, { heads, followed });
    Object.assign($("view"), { width: picture.width, height: picture.height, hidden: false });
    $("view").getContext("2d").drawImage(picture, 0, 0);
    this.moments = still ? [] : [...this.moments.filter((moment) => moment.time > time - PLOT_SECONDS), { time, heads }];
    this.draw();
  }

  /** An event that is told again, now with its end, takes the place of its beginning. */
  note(events) {
    for (const told of events) {
      const begun = this.events.findLast(({ id, kind, end }) => id === told.id && kind === told.kind && end === null);
      const event = Object.assign(begun ?? { item: element("li", "", told.kind) }, told);
      if (!begun) {
        this.events.push(event);
        $("gestures").prepend(event.item);
      }
      this.list(event);
    }
  }

  /** The ids mean nothing to a server that has started again. */
  forgetPeople() {
    const now = this.moments.at(-1)?.time;
    this.note(this.events.filter(({ end }) => end === null).map((event) => ({ ...event, end: now })));
    Object.assign(this, { heads: [], moments: [] });
    this.choose(null);
  }

  list({ id, kind, start, end, detail, item }) {
    const more = detail || (end === null ? "still" : `${fixed(end - start, 1)} s`);
    item.textContent = `${clock(start, 1)} ${nameOf(id)}: ${kind}, ${more}`;
    item.hidden = this.chosen !== null && id !== this.chosen;
  }

  draw() {
    const heads = this.heads.map((head) => ({ ...head, name: nameOf(head.id), chosen: head.id === this.followed }));
    const followed = heads.find((head) => head.chosen), reference = (followed ?? heads[0])?.reference;
    drawHeads($("outlines"), heads, $("view").width, $("view").height);
    $("hint").hidden = !$("view").hidden;
    $("heads").replaceChildren(...heads.map(({ name, angles, sigma_deg: sigma, chosen }) => {
      const row = element("tr", "", chosen ? "chosen" : "");
      row.append(element("td", name), ...[...angles, sigma].map((value) => element("td", value === null ? "" : fixed(value, 1))));
      return row;
    }));
    if (reference) $("reference").textContent = `, relative to: ${reference.replaceAll("_", " ")}`;
    $("recentre").disabled = !this.running || !followed;
    $("undo").disabled = !this.running || followed?.reference !== "neutral";
    this.offerPeople();
    $("history").hidden = !this.moments.length || this.followed === null;
    if (!$("history").hidden) this.drawHistory(followed);
  }

  // Rebuilding the list at every frame would close it under the user's hand.
  offerPeople() {
    const ids = [...new Set([...this.heads.map((head) => head.id), this.chosen])].filter((id) => id !== null).sort((a, b) => a - b);
    if (this.offered !== String(ids)) {
      this.offered = String(ids);
      $("follow").replaceChildren(new Option("automatically", ""), ...ids.map((id) => new Option(nameOf(id), id)));
    }
    if ($("follow").value !== String(this.chosen ?? "")) $("follow").value = this.chosen ?? "";
  }

  drawHistory(inView) {
    const now = this.moments.at(-1).time, track = { times: [], ends: [], angles: [[], [], []] };
    this.moments.forEach(({ time, heads }, index) => {
      const head = heads.find(({ id }) => id === this.followed);
      if (!head) return;
      track.times.push(time);
      track.ends.push(this.moments[index + 1]?.time ?? time);
      head.angles.forEach((value, angle) => track.angles[angle].push(value));
    });
    const own = this.events.filter(({ id }) => id === this.followed);
    track.events = own.map(({ kind, start, end }) => ({ kind, label: kind, start, end: end ?? now }));
    const away = own.some(({ end }) => end === null), end = Math.max(now, PLOT_SECONDS), view = { start: end - PLOT_SECONDS, end };
    $("followed").textContent = nameOf(this.followed) + (away ? " is looking away" : inView ? "" : " is not in view");
    this.plot.draw(track, { ...view, limit: Math.max(limitOf([track], view), 30) });
  }
}
