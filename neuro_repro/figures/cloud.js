"use strict";
{
  const part = (name) => document.getElementById(`cloud-${name}`);
  const canvas = document.getElementById("cloud");
  const pen = canvas.getContext("2d");
  const data = JSON.parse(part("data").textContent);
  const view = { azimuth: -0.5, elevation: 0.7, zoom: 1 };
  // Evenly spaced stops of viridis, the colour scale of the printed figure.
  const STOPS = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
  let points, colours;

  const colourAt = (share) => {
    const place = share * (STOPS.length - 1);
    const below = Math.min(Math.floor(place), STOPS.length - 2);
    const mixed = STOPS[below].map((start, i) => start + (place - below) * (STOPS[below + 1][i] - start));
    return `rgb(${mixed.map(Math.round)})`;
  };

  const range = (values) => [Math.min(...values), Math.max(...values)];

  const draw = () => {
    const [cosA, sinA] = [Math.cos(view.azimuth), Math.sin(view.azimuth)];
    const [cosE, sinE] = [Math.cos(view.elevation), Math.sin(view.elevation)];
    const scale = 0.47 * canvas.height * view.zoom;
    const project = ([x, y, z]) => {
      const away = x * sinA + y * cosA;
      return {
        left: canvas.width / 2 + scale * (x * cosA - y * sinA),
        top: canvas.height / 2 - scale * (away * sinE + z * cosE),
        depth: away * cosE - z * sinE,
      };
    };
    pen.clearRect(0, 0, canvas.width, canvas.height);
    pen.font = "24px sans-serif";
    pen.fillStyle = pen.strokeStyle = "#8a8a8a";
    [[1, 0, 0], [0, 1, 0], [0, 0, 1]].map(project).forEach((end, axis) => {
      pen.beginPath();
      pen.moveTo(canvas.width / 2, canvas.height / 2);
      pen.lineTo(end.left, end.top);
      pen.stroke();
      pen.fillText(axis + 1, end.left + 6, end.top);
    });
    const dots = points.map((point, i) => ({ ...project(point), colour: colours[i] }));
    for (const dot of dots.sort((first, second) => second.depth - first.depth)) {
      pen.fillStyle = dot.colour;
      pen.fillRect(dot.left - 3, dot.top - 3, 6, 6);
    }
  };

  const choose = () => {
    const chosen = data.points[part("method").selectedIndex][1];
    const middle = [0, 1, 2].map((axis) => range(chosen.map((point) => point[axis]))).map(([a, b]) => (a + b) / 2);
    const centred = chosen.map((point) => point.map((value, axis) => value - middle[axis]));
    const radius = Math.max(...centred.map((point) => Math.hypot(...point))) || 1;
    points = centred.map((point) => point.map((value) => value / radius));
    const values = data.colours[part("colour").selectedIndex][1];
    const [low, high] = range(values);
    colours = values.map((value) => colourAt((value - low) / (high - low || 1)));
    part("low").textContent = low;
    part("high").textContent = high;
    draw();
  };

  const turn = (across, down, zoom = 1) => {
    view.azimuth += across;
    view.elevation += down;
    view.zoom *= zoom;
    draw();
  };

  for (const [name, choices] of [["method", data.points], ["colour", data.colours]]) {
    for (const [label] of choices) part(name).add(new Option(label));
    part(name).addEventListener("change", choose);
  }
  let held = null;
  canvas.addEventListener("pointerdown", (event) => {
    held = event;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("lostpointercapture", () => (held = null));
  canvas.addEventListener("pointermove", (event) => {
    if (!held) return;
    turn((event.clientX - held.clientX) / 150, (event.clientY - held.clientY) / 150);
    held = event;
  });
  const KEYS = {
    ArrowLeft: [-0.1, 0], ArrowRight: [0.1, 0], ArrowUp: [0, -0.1], ArrowDown: [0, 0.1],
    "+": [0, 0, 1.25], "=": [0, 0, 1.25], "-": [0, 0, 0.8],
  };
  canvas.addEventListener("keydown", (event) => {
    if (!(event.key in KEYS) || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    turn(...KEYS[event.key]);
  });
  part("scale").style.background = `linear-gradient(to right, ${STOPS.map((stop) => `rgb(${stop})`)})`;
  choose();
}
