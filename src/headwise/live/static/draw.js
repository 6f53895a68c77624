// Drawing on the two canvases.

const AXIS_COLOURS = ["#eb463c", "#3cc85a", "#3c8cff"];
const ANGLE_COLOURS = ["#6aa5ff", "#ff8a5c", "#5fd38a"];
const PLOT_SECONDS = 10;

export function drawHeads(view, picture, heads) {
  Object.assign(view, { width: picture.width, height: picture.height, hidden: false });
  const pen = view.getContext("2d");
  const unit = Math.max(view.height / 400, 1);
  pen.drawImage(picture, 0, 0);
  pen.font = `${13 * unit}px system-ui`;
  pen.lineCap = "round";
  for (const { id, box, axes: [origin, ...tips] } of heads) {
    pen.strokeStyle = pen.fillStyle = "#ffd746";
    pen.lineWidth = unit;
    pen.strokeRect(...box);
    if (id !== null) pen.fillText(`#${id}`, box[0], Math.max(box[1] - 4 * unit, 13 * unit));
    pen.lineWidth = 2.5 * unit;
    tips.forEach((tip, axis) => stroke(pen, AXIS_COLOURS[axis], [origin, tip]));
  }
}

export class Plot {
  constructor(canvas) {
    this.canvas = canvas;
    this.clear();
  }

  clear() {
    this.points = [];
    this.draw(0);
  }

  add(time, head) {
    this.points = this.points.filter((point) => point.time <= time && point.time > time - PLOT_SECONDS);
    this.points.push({ time, head });
    this.draw(time);
  }

  draw(now) {
    const { width, height } = this.canvas;
    const pen = this.canvas.getContext("2d");
    const largest = Math.max(0, ...this.points.flatMap((point) => point.head?.angles.map(Math.abs) ?? []));
    const range = 30 * Math.ceil(largest / 30 || 1);
    const y = (degrees) => (height / 2) * (1 - (0.88 * degrees) / range);
    pen.clearRect(0, 0, width, height);
    Object.assign(pen, { font: "12px system-ui", fillStyle: "#9aa5b8", lineWidth: 1 });
    for (const degrees of [-range, -range / 2, 0, range / 2, range]) {
      stroke(pen, "#323a48", [[40, y(degrees)], [width, y(degrees)]]);
      pen.fillText(`${degrees}°`, 6, y(degrees) + 4);
    }
    pen.lineWidth = 2;
    ANGLE_COLOURS.forEach((colour, angle) => {
      const x = (time) => width - ((width - 40) * (now - time)) / PLOT_SECONDS;
      stroke(pen, colour, this.points.map(({ time, head }) => head && [x(time), y(head.angles[angle])]));
    });
  }
}

// A missing point leaves a gap.
function stroke(pen, colour, points) {
  pen.strokeStyle = colour;
  pen.beginPath();
  points.forEach((point, index) => point && (points[index - 1] ? pen.lineTo(...point) : pen.moveTo(...point)));
  pen.stroke();
}
