// The rows so far. Each run, model and start of the server has a table of its own.

import { $ } from "./display.js";

export class Tables {
  constructor() {
    Object.assign(this, { all: [], current: null, header: "" });
    $("download").onclick = () => this.download();
  }

  end() {
    this.current = null;
  }

  add({ name, still }, { model, csv }) {
    if (this.current?.model !== model) {
      this.all.push((this.current = { name, model, rows: [this.header] }));
      $("tables").add(new Option(`${this.all.length}: ${name}, ${model}`, "", true, true));
      $("tables").hidden = this.all.length < 2;
      $("download").disabled = false;
    }
    if (still) this.current.rows.length = 1; // it was read again
    this.current.rows.push(csv);
  }

  download() {
    const { name, model, rows } = this.all[$("tables").selectedIndex];
    const href = URL.createObjectURL(new Blob(rows, { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href, download: `${name}.${model}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  }
}
