// Sends one frame at a time and skips those that come meanwhile, so the view never lags.

import { drawHeads, Plot } from "./draw.js";

const LONGEST_SIDE = { video: 1280, still: 2560 };
const $ = (id) => document.getElementById(id);
const socket = new WebSocket(`ws://${location.host}/stream`);
const opened = new Promise((resolve) => socket.addEventListener("open", resolve));
const plot = new Plot($("plot"));
const sent = document.createElement("canvas");
const csv = [];
let source = null; // { video } or { still }
let pending = null; // the source of the frame that is on its way, and when it left
let meanMs = 0;

const tell = (text) => ($("message").textContent = text);
const command = (message) => opened.then(() => socket.send(JSON.stringify(message)));
const element = (name, textContent) => Object.assign(document.createElement(name), { textContent });

function send(picture, width, height, time) {
  if (pending || socket.readyState !== WebSocket.OPEN || !width) return;
  pending = { source, since: performance.now() };
  const scale = Math.min(LONGEST_SIDE[source.still ? "still" : "video"] / Math.max(width, height), 1);
  Object.assign(sent, { width: Math.round(width * scale), height: Math.round(height * scale) });
  const pen = sent.getContext("2d", { willReadFrequently: true });
  pen.fillStyle = "#808080";
  pen.fillRect(0, 0, sent.width, sent.height);
  pen.drawImage(picture, 0, 0, sent.width, sent.height);
  // toBlob waits for idle time, which can take longer than all the rest.
  const jpeg = atob(sent.toDataURL("image/jpeg", 0.9).split(",")[1]);
  const message = new Uint8Array(16 + jpeg.length);
  new DataView(message.buffer).setFloat64(0, time, true);
  new DataView(message.buffer).setFloat64(8, width / sent.width, true);
  for (let index = 0; index < jpeg.length; index++) message[16 + index] = jpeg.charCodeAt(index);
  socket.send(message);
}

function sendStill() {
  if (source?.still) send(source.still, source.still.width, source.still.height, 0);
}

async function use(next, name) {
  source?.video?.srcObject?.getTracks().forEach((track) => track.stop());
  source?.video?.pause();
  if (source?.video?.src) URL.revokeObjectURL(source.video.src);
  source = next;
  $("webcam").textContent = next?.video?.srcObject ? "Stop webcam" : "Start webcam";
  if (!next) return command({ end: true });
  tell("");
  plot.clear();
  $("gestures").replaceChildren();
  await command({ source: name, still: Boolean(next.still) });
  if (next.still) return sendStill();
  const { video } = next;
  const onFrame = (_, { mediaTime }) => {
    if (source !== next) return;
    send(video, video.videoWidth, video.videoHeight, mediaTime);
    video.requestVideoFrameCallback(onFrame);
  };
  video.requestVideoFrameCallback(onFrame);
  video.onended = () => command({ end: true });
  Object.assign(video, { muted: true, playsInline: true });
  await video.play();
}

// A hidden page gets no frame callbacks and slow timers, but opentrack still needs poses while a
// game is in front. A worker's timer keeps its pace.
new Worker("tick.js").onmessage = () => {
  const video = source?.video;
  if (document.hidden && video && !video.paused) send(video, video.videoWidth, video.videoHeight, video.currentTime);
};

async function openFile(file) {
  if (!file) return;
  try {
    const still = await createImageBitmap(file).catch(() => null);
    const video = () => Object.assign(document.createElement("video"), { src: URL.createObjectURL(file) });
    await use(still ? { still } : { video: video() }, file.name);
  } catch {
    tell(`${file.name}: this browser cannot show it. "headwise estimate" reads more formats.`);
  }
}

function show({ heads, time_s, csv: rows }) {
  meanMs += (meanMs ? 0.1 : 1) * (performance.now() - pending.since - meanMs);
  $("speed").textContent = `${meanMs.toFixed(1)} ms a frame`;
  $("hint").hidden = true;
  $("download").disabled = false;
  csv.push(rows);
  drawHeads($("view"), sent, heads);
  plot.add(time_s, heads.toSorted((a, b) => b.box[3] - a.box[3])[0]);
  if (heads.length) $("reference").textContent = `, relative to: ${heads[0].reference.replaceAll("_", " ")}`;
  $("heads").replaceChildren(...heads.map(({ id, angles, sigma_deg }) => {
    const row = element("tr");
    const cells = [id ?? "", ...[...angles, sigma_deg].map((value) => value?.toFixed(1) ?? "")];
    row.append(...cells.map((cell) => element("td", cell)));
    return row;
  }));
}

socket.onmessage = ({ data }) => {
  const reply = JSON.parse(data);
  if (reply.models) {
    $("model").replaceChildren(...reply.models.map((name) => new Option(name, name, false, name === reply.model)));
    csv.push(reply.header);
  }
  if (reply.error) tell(reply.error);
  for (const { gesture, track_id, start_s, cycles, amplitude_deg } of reply.gestures ?? []) {
    const text = `${start_s.toFixed(1)} s  #${track_id}  ${gesture} ×${cycles}, ${amplitude_deg.toFixed(0)}°`;
    $("gestures").replaceChildren(element("li", text), ...[...$("gestures").children].slice(0, 11));
  }
  if (reply.frame) {
    const current = pending.source === source;
    if (current && reply.heads) show(reply);
    pending = null;
    if (!current) sendStill();
  }
};
socket.onclose = () => tell('The server has stopped. Download the CSV, then run "headwise live" again and reload.');

$("webcam").onclick = async () => {
  if (source?.video?.srcObject) return use(null);
  try {
    const srcObject = await navigator.mediaDevices.getUserMedia({ video: { width: 640, height: 480 } });
    await use({ video: Object.assign(document.createElement("video"), { srcObject }) }, "webcam");
  } catch (error) {
    tell(`The webcam cannot be opened: ${error.message}`);
  }
};
$("open").onclick = () => $("file").click();
$("file").onchange = ({ target }) => openFile(target.files[0]).then(() => (target.value = ""));
$("model").onchange = ({ target }) => command({ model: target.value }).then(sendStill);
$("recentre").onclick = () => command({ recentre: true }).then(sendStill);
$("download").onclick = () => {
  const href = URL.createObjectURL(new Blob(csv, { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "headwise.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  openFile(event.dataTransfer.files[0]);
};
