// A skill's history. Runs stand evenly apart, each model has its line, and no line joins two runs
// that were not like for like.
const { points, dimensions } = JSON.parse(document.getElementById("history").textContent);
const models = [...new Set(points.map(({ model }) => model))];
const COLOURS = ["#4c6ef5", "#e8590c", "#0ca678", "#be4bdb", "#c99700", "#868e96"];
const MARKS = ["circle", "rect", "triangle", "rectRot", "star", "crossRot"];

const signed = (value) => `${value > 0 ? "+" : ""}${value.toFixed(2)}`;
const day = (point) => new Date(point.at).toLocaleDateString("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });

// A model's line passes over the runs of the others.
function line(model, values, tint, mark) {
  const isBroken = (index) => points.slice(index).find((point) => point.model === model)?.changes.length;
  const segment = { borderColor: ({ p1DataIndex }) => (isBroken(p1DataIndex) ? "transparent" : tint) };
  const data = values.map((value, index) => (points[index].model === model ? value : null));
  return { data, spanGaps: true, segment, borderColor: tint, backgroundColor: tint, borderWidth: 2, pointStyle: MARKS[mark % MARKS.length], pointRadius: 5, clip: false };
}

// A canvas cannot read light-dark(), but an element can.
function colour(name) {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = `var(--${name})`;
  const found = getComputedStyle(probe).color;
  probe.remove();
  return found;
}

function draw(id, datasets, y, plugins) {
  const canvas = document.getElementById(id);
  if (!canvas) return;
  Chart.getChart(canvas)?.destroy();
  const labels = points.map((point, index) => [point.version === points[index - 1]?.version ? "" : `v${point.version}`, day(point)]);
  const title = ([first]) => {
    if (!first) return "";
    const point = points[first.dataIndex];
    const changes = point.changes.length ? [`New ${point.changes.join(", ")}`] : [];
    return [`v${point.version} on ${point.model}, ${day(point)}`, ...changes];
  };
  new Chart(canvas, {
    type: "line",
    data: { labels, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      onClick: (event, [first], { chartArea }) => first && event.y > chartArea.top && location.assign(`/runs/${points[first.index].run_id}`),
      scales: {
        x: { offset: true, grid: { display: false }, ticks: { maxRotation: 0 } },
        y: { ...y, grid: { color: ({ tick }) => colour(tick.value ? "line" : "edge") } },
      },
      plugins: { legend: plugins.legend, tooltip: { filter: ({ raw }) => raw !== null, callbacks: { title, label: plugins.label } } },
    },
  });
}

function drawEffects() {
  // Pairwise and graded runs share the axis of the latest one.
  const { scale } = points.at(-1);
  const placed = (point, key) => (point[key] * scale) / point.scale;
  const tones = points.map(({ verdict }) => colour({ helps: "good", hurts: "bad" }[verdict] ?? "quiet"));
  const means = points.map((point) => placed(point, "mean"));
  // With one model a point's colour is its verdict. With several, it must tell the models apart.
  const byVerdict = models.length > 1 ? {} : { pointBackgroundColor: tones, pointBorderColor: tones };
  const effects = models.map((model, index) => ({ label: model, ...line(model, means, COLOURS[index % COLOURS.length], index), ...byVerdict }));
  const intervals = { type: "bar", data: points.map((point) => [placed(point, "low"), placed(point, "high")]), barThickness: 4, backgroundColor: colour("edge") };
  const label = ({ dataIndex, dataset }) => {
    const { mean, low, high } = points[dataIndex];
    return dataset.label ? `Effect ${signed(mean)}` : `95% interval ${signed(low)} to ${signed(high)}`;
  };
  const legend = { display: models.length > 1, labels: { usePointStyle: true, filter: ({ text }) => text } };
  draw("effects", [...effects, intervals], { min: -scale, max: scale }, { legend, label });
}

function drawDimensions() {
  const datasets = [...new Set(dimensions.flatMap(Object.keys))].flatMap((name, index) => {
    const shares = dimensions.map((each) => each[name] ?? null);
    return models.map((model) => ({ label: models.length > 1 ? `${name} on ${model}` : name, ...line(model, shares, COLOURS[index % COLOURS.length], index) }));
  });
  const label = ({ dataset, raw }) => `${dataset.label}: ${Math.round(raw)}%`;
  draw("dimensions", datasets, { min: 0, max: 100 }, { legend: { labels: { usePointStyle: true } }, label });
}

function drawAll() {
  Chart.defaults.color = colour("quiet");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  drawEffects();
  drawDimensions();
}

drawAll();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
