// Opening a video, for the report and the live page.

const FIRST_FRAME_MS = 1000;

/**
 * Loads `url` into a video element, and gives the browser's time of its first frame, which is
 * zero in a pose table. It fails unless there are pictures to show.
 */
export function loadVideo(video, url) {
  return new Promise((resolve, reject) => {
    video.onerror = reject;
    video.onloadeddata = () => {
      if (!video.videoWidth) reject(new Error("sound only"));
      // A video that is not on screen may present no frame.
      setTimeout(() => resolve(video.seekable.length ? video.seekable.start(0) : 0), FIRST_FRAME_MS);
    };
    Object.assign(video, { preload: "auto", playsInline: true, src: url });
    video.requestVideoFrameCallback((_, { mediaTime }) => resolve(mediaTime));
  });
}
