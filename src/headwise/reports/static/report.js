// The video report's timeline: a lane for each person, all with one view and one cursor.

import { TimePlot, clock, drawMap, limitOf } from "./plot.js";
import { Tracks } from "./tracks.js";
import { Viewer } from "./viewer.js";

const SHORTEST_VIEW_S = 1, LEAST_DRAG_PX = 6, PRINTED_PX = 540;

class Timeline {
  constructor(root, tracks) {
    Object.assign(this, { root, tracks, time: tracks.start, slider: root.querySelector("[type=range]") });
    this.viewer = new Viewer(root.querySelector(".viewer"), tracks, (time) => this.mark(time));
    this.events = tracks.people.flatMap((person) => person.events).sort((a, b) => a.start - b.start);
    this.lanes = new Map([...root.querySelectorAll(".lane")].map((element, index) => {
      const plot = new TimePlot(element.querySelector(".angles"), tracks.data.bands, 84);
      this.listenTo(plot);
      return [element, { plot, map: element.querySelector(".map"), person: tracks.people[index] }];
    }));
    // Only lanes on screen are drawn, so that hundreds cost no more than a few.
    const watcher = new IntersectionObserver((changes) => {
      for (const { target, isIntersecting } of changes) this.lanes.get(target).onScreen = isIntersecting;
      this.draw();
    }, { rootMargin: "600px" });
    for (const element of this.lanes.keys()) watcher.observe(element);
    new ResizeObserver(() => this.zoom(this.view.start, this.view.end)).observe(root);
    this.listen();
    this.zoom(tracks.start, tracks.end);
  }

  zoom(start, end) {
    const { tracks } = this, span = Math.min(Math.max(end - start, SHORTEST_VIEW_S), tracks.end - tracks.start);
    start = Math.max(Math.min((start + end - span) / 2, tracks.end - span), tracks.start);
    this.view = { start, end: start + span };
    this.view.limit = limitOf(tracks.people, this.view);
    const digits = span < 60 ? 1 : 0;
    this.root.querySelector(".range").textContent = `${clock(start, digits)} to ${clock(start + span, digits)}`;
    this.draw();
  }

  scale(factor, about = Math.min(Math.max(this.time, this.view.start), this.view.end)) {
    this.zoom(about - (about - this.view.start) * factor, about + (this.view.end - about) * factor);
  }

  pan(share) {
    const { start, end } = this.view;
    this.zoom(start + share * (end - start), end + share * (end - start));
  }

  /** The first few lanes are always drawn, and the others when they are on screen or on paper. */
  draw(printing = false) {
    for (const [element, { plot, map, person, onScreen }] of this.lanes) {
      if (printing || ((onScreen || !element.closest(".more")) && plot.view !== this.view)) {
        plot.draw(person, this.view, printing ? PRINTED_PX : undefined);
        drawMap(map, person, this.view);
      }
      plot.mark(this.time);
    }
  }

  mark(time) {
    const { start, end } = this.view;
    this.time = time;
    this.slider.value = this.tracks.placeAt(time);
    this.slider.ariaValueText = clock(time, 2);
    if (time < start || time > end) this.zoom(time - (end - start) / 2, time + (end - start) / 2);
    else this.draw();
  }

  go(time) {
    const place = this.tracks.placeAt(time);
    this.mark(Math.max(this.tracks.times[place], Math.min(time, this.view.start)));
    this.viewer.show(place);
  }

  step(frames) {
    this.go(this.tracks.times[this.tracks.placeAt(this.time) + frames] ?? this.time);
  }

  visit({ start, end }) {
    const margin = Math.max((end - start) / 10, 2);
    this.zoom(start - margin, end + margin);
    this.go(start);
  }

  skip(direction) {
    const here = this.tracks.placeAt(this.time);
    const beyond = this.events.filter(({ start }) => (this.tracks.placeAt(start) - here) * direction > 0);
    if (beyond.length) this.visit(beyond.at(direction > 0 ? 0 : -1));
  }

  listen() {
    const actions = {
      in: () => this.scale(1 / 3),
      out: () => this.scale(3),
      all: () => this.zoom(this.tracks.start, this.tracks.end),
      earlier: () => this.pan(-0.5),
      later: () => this.pan(0.5),
      previous: () => this.skip(-1),
      next: () => this.skip(1),
    };
    const keys = {
      "+": actions.in, "=": actions.in, "-": actions.out, 0: actions.all, p: actions.previous, n: actions.next,
      ArrowLeft: ({ shiftKey }) => (shiftKey ? actions.earlier() : this.step(-1)),
      ArrowRight: ({ shiftKey }) => (shiftKey ? actions.later() : this.step(1)),
    };
    this.slider.oninput = () => this.go(this.tracks.times[this.slider.valueAsNumber]);
    this.root.onclick = ({ target: { dataset } }) => {
      actions[dataset.action]?.();
      if (!dataset.start) return;
      this.visit({ start: Number(dataset.start), end: Number(dataset.end) });
      const [lane] = [...this.lanes].find(([, { person }]) => person.id === Number(dataset.person));
      lane.closest(".more")?.setAttribute("open", "");
      lane.scrollIntoView({ block: "end" });
      lane.querySelector(".angles").focus({ preventScroll: true });
    };
    this.root.querySelector(".timeline").onkeydown = (event) => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      keys[event.key](event);
    };
  }

  listenTo(plot) {
    let pressed = null;
    const dragged = (event) => pressed && Math.abs(event.clientX - pressed.x) >= LEAST_DRAG_PX;
    const release = () => {
      pressed = null;
      plot.select();
    };
    plot.svg.onpointerdown = (event) => {
      if (event.button) return;
      pressed = { x: event.clientX, ...plot.at(event) };
      plot.svg.setPointerCapture(event.pointerId);
    };
    plot.svg.onpointermove = (event) => dragged(event) && plot.select(pressed.time, plot.at(event).time);
    plot.svg.onpointercancel = release;
    plot.svg.onpointerup = (event) => {
      if (dragged(event)) this.zoom(...[pressed.time, plot.at(event).time].sort((a, b) => a - b));
      else if (pressed) this.go(pressed.event?.start ?? pressed.time);
      release();
    };
    plot.svg.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return; // a plain wheel scrolls the page; a pinch comes with Ctrl
      event.preventDefault();
      this.scale(2 ** Math.min(Math.max(event.deltaY / 100, -1), 1), plot.at(event).time);
    }, { passive: false });
  }
}

const timelines = await Promise.all([...document.querySelectorAll(".video:has(.timeline)")].map(async (root) => {
  const timeline = new Timeline(root, await Tracks.load(JSON.parse(root.querySelector("script").textContent)));
  const begin = () => {
    root.ontoggle = null;
    timeline.viewer.describe(timeline.tracks.placeAt(timeline.tracks.data.opening));
    timeline.mark(timeline.tracks.data.opening);
    timeline.viewer.openBeside();
  };
  if (root.open === false) root.ontoggle = begin;
  else begin();
  return timeline;
}));

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  for (const details of folded) details.open = true;
  for (const timeline of timelines) timeline.draw(true);
  addEventListener("afterprint", () => {
    for (const details of folded) details.open = false;
    for (const timeline of timelines) timeline.pan(0);
  }, { once: true });
});
