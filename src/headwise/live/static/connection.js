// The link to the server, which is made again whenever it breaks.

const RETRY_MS = 1000, PREFIX_BYTES = 20;

export class Connection {
  /** `listener` has `greeted(greeting)` and `lost()`. */
  constructor(listener) {
    Object.assign(this, { listener, ready: false, waiting: [] });
    this.connect();
  }

  connect() {
    this.socket = new WebSocket(`ws://${location.host}/stream`);
    this.socket.onmessage = ({ data }) => {
      const reply = JSON.parse(data);
      this.ready = true;
      if (reply.models) this.listener.greeted(reply);
      else this.waiting.shift()(reply);
    };
    this.socket.onclose = () => {
      this.ready = false;
      for (const resolve of this.waiting.splice(0)) resolve(null);
      this.listener.lost();
      this.retry();
    };
  }

  // Browsers wait longer and longer between WebSockets that fail, so ask for a file instead.
  retry() {
    const attempt = () => fetch("tick.js", { method: "HEAD", cache: "no-store" }).then(() => this.connect(), () => this.retry());
    setTimeout(attempt, RETRY_MS);
  }

  /** The server answers in order. Null means that the link broke. */
  ask(message) {
    if (!this.ready) return Promise.resolve(null);
    this.socket.send(message);
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  command(fields) {
    return this.ask(JSON.stringify(fields));
  }

  frame(canvas, time, shrunk, index) {
    // toBlob waits for idle time, which can take longer than all the rest.
    const jpeg = atob(canvas.toDataURL("image/jpeg", 0.9).split(",")[1]);
    const message = new Uint8Array(PREFIX_BYTES + jpeg.length), prefix = new DataView(message.buffer);
    prefix.setFloat64(0, time, true);
    prefix.setFloat64(8, shrunk, true);
    prefix.setUint32(16, index, true);
    for (let at = 0; at < jpeg.length; at++) message[PREFIX_BYTES + at] = jpeg.charCodeAt(at);
    return this.ask(message);
  }
}

/** A video's `times` and any `damage`, from the server, which asks for the parts that it needs. */
export function frameTimes(file) {
  return new Promise((resolve, reject) => {
    const socket = new WebSocket(`ws://${location.host}/times`);
    const fail = (why) => {
      reject(new Error(why));
      socket.close();
    };
    socket.onopen = () => socket.send(JSON.stringify({ name: file.name, size: file.size }));
    socket.onclose = () => fail(`${file.name}: cannot be opened without the server.`);
    socket.onmessage = ({ data }) => {
      const reply = JSON.parse(data);
      if (reply.error) fail(reply.error);
      else if (reply.times) resolve(reply);
      else file.slice(...reply.range).arrayBuffer().then((part) => socket.send(part), () => fail(`${file.name}: cannot be read.`));
    };
  });
}
