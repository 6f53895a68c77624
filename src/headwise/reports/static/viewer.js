// The report's picture: one frame of the video, if it is at hand, with the heads drawn.

import { loadVideo } from "./media.js";
import { clock, drawHeads, fixed } from "./plot.js";

export class Viewer {
  /** `onMove` hears of each frame that playing reaches. */
  constructor(root, tracks, onMove) {
    Object.assign(this, { root, tracks, onMove, place: 0, origin: null, video: root.querySelector("video") });
    const picker = this.part("picker"), play = this.part("play");
    this.part("pick").onclick = () => picker.click();
    picker.onchange = () => picker.files[0] && this.open(URL.createObjectURL(picker.files[0]), picker.files[0].name);
    play.onclick = () => (this.video.paused ? this.video.play() : this.video.pause());
    this.video.onplay = this.video.onpause = () => (play.textContent = this.video.paused ? "Play" : "Pause");
    new ResizeObserver(() => root.clientWidth && this.describe(this.place)).observe(this.part("stage"));
  }

  part(name) {
    return this.root.querySelector(`.${name}`);
  }

  async openBeside() {
    for (const url of this.tracks.data.links) if (await this.open(url)) return;
    this.part("status").textContent = "No video that this browser can play is beside the page. Choose it to see the frames.";
  }

  async open(url, name) {
    const { video } = this;
    this.origin = null;
    video.cancelVideoFrameCallback(this.waiting ?? 0);
    this.origin = await loadVideo(video, url).catch(() => null);
    const opened = this.origin !== null;
    this.part("play").disabled = !opened;
    video.style.visibility = opened ? "" : "hidden";
    if (opened) {
      this.part("status").textContent = this.mismatch();
      video.onerror = () => (this.part("status").textContent = "The video is damaged here. Choose it again to go on.");
      this.follow();
      this.show(this.place);
    } else if (name) {
      this.part("status").textContent = `${name}: this browser cannot play it. An H.264 MP4 copy will do.`;
    }
    return opened;
  }

  mismatch() {
    const { videoWidth, videoHeight, duration } = this.video, { size, sized } = this.tracks.data;
    if (duration + 0.5 < this.tracks.times.at(-1)) return `This may be another video: it ends at ${clock(duration)}.`;
    const stretch = (videoWidth / videoHeight) * (size[1] / size[0]);
    return sized && Math.abs(stretch - 1) > 0.02 ? "This may be another video: it has another shape." : "";
  }

  follow() {
    this.waiting = this.video.requestVideoFrameCallback((_, { mediaTime }) => {
      if (!this.video.paused && !this.video.seeking) {
        this.describe(this.tracks.placeAt(mediaTime - this.origin));
        this.onMove(this.tracks.times[this.place]);
      }
      this.follow();
    });
  }

  show(place) {
    // Just inside the frame, since a seek to its very start may land on the one before.
    if (this.origin !== null) this.video.currentTime = this.origin + this.tracks.times[place] + 0.002;
    return this.describe(place);
  }

  async describe(place) {
    this.place = place;
    const { times, frames, data } = this.tracks, heads = await this.tracks.headsAt(place);
    const size = data.sized || this.origin === null ? data.size : [this.video.videoWidth, this.video.videoHeight];
    const poses = heads.map(({ name, angles }) => `${name}: ${angles.map((angle) => `${fixed(angle)}°`).join(", ")}`);
    drawHeads(this.part("heads"), heads.filter((head) => head.box), ...size);
    this.part("moment").textContent = [`${clock(times[place], 2)}, frame ${frames[place]}`, ...poses].join(" · ");
  }
}
