// Where frames come from. A source is opened whole before it takes the place of another.
//
// Each has a `name`, a `doing` for the page to say, `run(on)` to go on or wait, and `close()`.
// It calls `sink.frame(picture, width, height, time, index)`, whose promise says whether the frame
// was read, `sink.changed()` when `doing` has, and `sink.ended(state, problem)`.

import { frameTimes } from "./connection.js";
import { loadVideo } from "./shared/media.js";
import { lastAtMost } from "./shared/plot.js";

const newVideo = () => Object.assign(document.createElement("video"), { muted: true, playsInline: true });
const cannotShow = (file) => new Error(`${file.name}: this browser cannot show it. "headwise estimate" reads more formats.`);

function onEachFrame(video, action) {
  video.requestVideoFrameCallback((_, { mediaTime }) => {
    onEachFrame(video, action);
    action(mediaTime);
  });
}

export async function openCamera(sink) {
  const srcObject = await navigator.mediaDevices.getUserMedia({ video: { width: 640, height: 480 } }).catch((error) => {
    throw new Error(`The webcam cannot be opened: ${error.message}`);
  });
  const video = Object.assign(newVideo(), { srcObject }), [track] = srcObject.getVideoTracks();
  const rate = track.getSettings().frameRate || 30;
  let since = null, latest = -1;
  const capture = async () => {
    if (track.readyState === "ended" || track.muted || !video.videoWidth) return;
    const now = performance.now(), time = (now - (since ?? now)) / 1000;
    const index = Math.max(Math.round(time * rate), latest + 1);
    if (await sink.frame(video, video.videoWidth, video.videoHeight, time, index)) [since, latest] = [since ?? now, index];
  };
  // A hidden page gets no frame callbacks and slow timers, but opentrack still needs poses while a
  // game is in front. A worker's timer keeps its pace.
  const ticker = Object.assign(new Worker("tick.js"), { onmessage: () => document.hidden && capture() });
  onEachFrame(video, capture);
  track.onended = () => sink.ended("The webcam was lost", "The webcam was unplugged, or taken by another program. Start it again when it is back.");
  track.onmute = track.onunmute = sink.changed;
  return {
    name: "webcam",
    camera: true,
    get doing() {
      return track.muted ? "Waiting for pictures from the webcam" : "Tracking the webcam";
    },
    run: () => video.play().catch(() => {}), // which fails only if it was closed meanwhile
    close() {
      ticker.terminate();
      track.stop();
    },
  };
}

export async function openFile(file, sink) {
  const still = await createImageBitmap(file).catch(() => null);
  if (!still) return openVideo(file, sink);
  const animation = await openAnimation(file, sink);
  return animation ?? {
    name: file.name,
    still: true,
    doing: `Showing ${file.name}`,
    run: (on) => on && sink.frame(still, still.width, still.height, 0, 0, true),
    close: () => still.close(),
  };
}

// A hidden page is given no new pictures, so a file waits until it is in front again.
const playing = (file) => (document.hidden ? "Paused while this tab is hidden" : `Playing ${file.name}`);

async function openAnimation(file, sink) {
  if (!window.ImageDecoder && file.type === "image/gif") throw cannotShow(file);
  if (!window.ImageDecoder || !(await ImageDecoder.isTypeSupported(file.type))) return null;
  const decoder = new ImageDecoder({ data: await file.arrayBuffer(), type: file.type });
  await Promise.all([decoder.tracks.ready, decoder.completed]);
  const count = decoder.tracks.selectedTrack.frameCount;
  if (count < 2) return decoder.close();
  let index = 0, time = 0, wanted = false, looping = false;
  const play = async () => {
    for (looping = true; wanted && index < count; ) {
      const { image } = await decoder.decode({ frameIndex: index });
      const shown = new Promise((resolve) => setTimeout(resolve, image.duration / 1000));
      if (await sink.frame(image, image.displayWidth, image.displayHeight, time, index)) {
        [index, time] = [index + 1, time + image.duration / 1e6];
      }
      image.close();
      await shown;
    }
    looping = false;
    if (index === count) sink.ended(`Finished ${file.name}`);
  };
  return {
    name: file.name,
    get doing() {
      return playing(file);
    },
    run(on) {
      wanted = on && !document.hidden;
      if (!looping) play().catch(() => sink.ended(`Stopped ${file.name}`, `${file.name}: is damaged at frame ${index}.`));
    },
    close() {
      wanted = false;
      decoder.close();
    },
  };
}

async function openVideo(file, sink) {
  const video = newVideo(), url = URL.createObjectURL(file);
  const close = () => {
    video.pause();
    URL.revokeObjectURL(url);
  };
  try {
    const origin = await loadVideo(video, url).catch(() => Promise.reject(cannotShow(file)));
    const { times, damage } = await frameTimes(file);
    const damaged = (why) => `${file.name}: is truncated or damaged (${why}). The frames before that were read.`;
    let latest = -1;
    const capture = async (mediaTime) => {
      const index = Math.max(lastAtMost(times, mediaTime - origin + 0.002), 0); // files round their times
      if (index > latest && (await sink.frame(video, video.videoWidth, video.videoHeight, times[index], index, !index))) latest = index;
    };
    onEachFrame(video, capture);
    video.onended = () => sink.ended(`Finished ${file.name}`, damage && damaged(damage));
    video.onerror = () => sink.ended(`Stopped ${file.name}`, damaged(damage ?? "a frame cannot be decoded"));
    return {
      name: file.name,
      get doing() {
        return playing(file);
      },
      async run(on) {
        if (on && latest < 0) await capture(origin);
        if (on && !document.hidden) video.play().catch(() => {}); // `onerror` tells why
        else video.pause();
      },
      close,
    };
  } catch (error) {
    close();
    throw error;
  }
}
