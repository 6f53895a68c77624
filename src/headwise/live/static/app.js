// Sends one frame at a time and skips those that come meanwhile, so the view never lags.

import { Connection } from "./connection.js";
import { $, Display } from "./display.js";
import { openCamera, openFile } from "./sources.js";
import { Tables } from "./tables.js";

const LONGEST_SIDE = { video: 1280, still: 2560 };
const MESSAGE_MS = 15000; // after which a message gives way to frames that are read well
const display = new Display(), tables = new Tables(), sent = document.createElement("canvas");
let source = null; // what frames come from
let opening = null; // what may take its place: { name }
let inFlight = null; // the answer to the frame that is on its way
let idle = "Ready", offline = "Connecting to the server…";
let latest = null; // the last answer about this source
let frameFailed = false, toldAt = 0, meanMs = 0;

function setText(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text; // or a screen reader says it again
}

function tell(problem) {
  setText("message", problem ?? "");
  [frameFailed, toldAt] = [false, performance.now()];
}

function sayState() {
  const count = latest?.heads.length, heads = ["no head in view", "1 head"][count] ?? `${count} heads`;
  const loading = latest?.loading ? `, loading ${$("model").value}…` : ".";
  const doing = source ? source.doing + (latest ? `: ${heads}${loading}` : "…") : `${idle}.`;
  setText("state", offline ?? (opening ? `Opening ${opening.name}…` : doing));
  setText("webcam", source?.camera ? "Stop webcam" : "Start webcam");
  $("state").classList.toggle("problem", Boolean(offline));
}

const server = new Connection({
  greeted({ models, model, header }) {
    const kept = models.includes($("model").value) ? $("model").value : model;
    $("model").replaceChildren(...models.map((name) => new Option(name, name, false, name === kept)));
    tables.header = header;
    offline = null;
    announce();
  },
  lost() {
    offline = 'The server has stopped. Run "headwise live" again, and this page will go on. Its tables can still be downloaded.';
    display.forgetPeople();
    source?.run(false);
    sayState();
  },
});

function announce() {
  tables.end();
  latest = null;
  server.command({ model: $("model").value, source: source?.name ?? "", still: source?.still });
  source?.run(server.ready);
  sayState();
}

async function command(fields) {
  const asked = source, reply = await server.command(fields);
  if (!reply || source !== asked) return;
  if (!fields.end) tell(reply.error);
  display.note(reply.events ?? []);
  display.draw();
  if (source?.still) source.run(true);
}

async function read(from, picture, width, height, time, index, mustWait) {
  while (mustWait && inFlight) await inFlight;
  if (inFlight || from !== source || !server.ready) return false;
  const since = performance.now(), scale = Math.min(LONGEST_SIDE[from.still ? "still" : "video"] / Math.max(width, height), 1);
  Object.assign(sent, { width: Math.ceil(width * scale), height: Math.ceil(height * scale) });
  const pen = sent.getContext("2d", { willReadFrequently: true });
  pen.fillStyle = "#808080";
  pen.fillRect(0, 0, sent.width, sent.height);
  pen.drawImage(picture, 0, 0, sent.width, sent.height);
  const reply = await (inFlight = server.frame(sent, time, width / sent.width, index));
  inFlight = null;
  if (!reply || (source && from !== source)) return false;
  if (reply.error || frameFailed || since - toldAt > MESSAGE_MS) tell(reply.error);
  frameFailed = Boolean(reply.error);
  if (reply.error) return true;
  meanMs += (meanMs ? 0.1 : 1) * (performance.now() - since - meanMs);
  setText("speed", `${meanMs.toFixed(1)} ms a frame`);
  latest = reply;
  tables.add(from, reply);
  display.note(reply.events);
  display.show(sent, reply, from.still);
  sayState();
  return true;
}

function stop(state, problem) {
  source.close();
  [source, idle] = [null, state];
  display.running = false;
  command({ end: true });
  if (problem) tell(problem);
  sayState();
}

/** What is running goes on until the new source has opened, and for good if it does not. */
async function open(name, opener, remark) {
  const attempt = (opening = { name });
  let opened;
  const sink = {
    frame: (...frame) => read(opened, ...frame),
    changed: sayState,
    ended: (state, problem) => opened === source && stop(state, problem),
  };
  tell(remark);
  sayState();
  try {
    opened = await opener(sink);
  } catch (error) {
    if (opening === attempt) tell(error.message.includes(name) ? error.message : `${name}: ${error.message}`);
  }
  if (opening !== attempt) return opened?.close();
  opening = null;
  if (!opened) return sayState();
  source?.close();
  source = opened;
  display.clear();
  announce();
}

function openFirst([file, ...others]) {
  const remark = others.length ? `One file is read at a time: ${file.name} is the first of the ${others.length + 1}.` : "";
  if (file) open(file.name, (sink) => openFile(file, sink), remark);
}

function follow(id) {
  display.choose(id);
  command({ follow: id });
}

$("webcam").onclick = ({ detail: clicks }) => {
  if (clicks > 1 || opening?.name === "webcam") return;
  if (source?.camera) stop("The webcam is off");
  else open("webcam", openCamera);
};
$("open").onclick = () => $("file").click();
$("file").onchange = ({ target }) => {
  openFirst([...target.files]);
  target.value = "";
};
$("model").onchange = ({ target }) => command({ model: target.value });
$("follow").onchange = ({ target }) => follow(target.value === "" ? null : Number(target.value));
$("outlines").onpointerdown = ({ target }) => target.closest("g") && follow(Number(target.closest("g").dataset.id));
$("recentre").onclick = () => command({ recentre: true });
$("undo").onclick = () => command({ undo: true });
document.onvisibilitychange = () => {
  if (!source?.still) source?.run(server.ready);
  sayState();
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  openFirst([...event.dataTransfer.files]);
};
